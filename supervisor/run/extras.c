#include "supervisor/run/extras.h"

#include <seccomp.h>
#include <string.h>

#include "common/base/text.h"
#include "supervisor/changes/rename.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/filter.h"

int extras_prepare(struct extras *extras, const struct plan *plan, const char *id,
		   const struct replay_setup *replay, const struct sensor_choice *choice,
		   struct error *err)
{
	struct overlays_setup setup = { plan, id, replay != NULL, choice->listener };
	int r = plan->seed.set ? seed_check(plan, choice->listener, err) : 0;

	*extras = (struct extras){ .plan = plan, .replay = replay, .choice = choice };
	return r ?: overlays_prepare(&setup, &extras->overlays, err);
}

const struct plan *extras_launch_plan(const struct extras *extras)
{
	return extras->overlays ? &extras->overlays->launch : extras->plan;
}

const struct overlay_ns *extras_overlay_ns(const struct extras *extras)
{
	return extras->overlays ? &extras->overlays->overlay_ns : NULL;
}

static bool has_kernel_overlay(const struct extras *extras)
{
	return extras->overlays && extras->overlays->overlay_ns.user >= 0;
}

unsigned extras_traps(const struct extras *extras)
{
	return (has_kernel_overlay(extras) ? TRAP_RENAMES : 0) |
	       (extras->plan->seed.set ? TRAP_RANDOMNESS : 0);
}

bool extras_intercept(void *context, const struct trapped_call *trapped, int number,
		      uint32_t architecture)
{
	struct extras *extras = context;
	const struct syscall_row *row = trapped->row;
	struct decoded_call decoded;

	if (!row) {
		if (!extras->seed ||
		    number != seccomp_syscall_resolve_name_arch(architecture, "getrandom"))
			return false;
		seed_answer_getrandom(extras->seed, trapped);
		return true;
	}
	if (extras->seed && seed_serve(extras->seed, trapped))
		return true;
	if (row->kind == KIND_RENAME && has_kernel_overlay(extras) &&
	    decode_call(trapped, &decoded) == 0)
		rename_prepare(extras->overlays, trapped->trap.thread, &decoded.call);
	if (filter_traps_for_audit(row, extras->choice->sensor) || row->kind >= KIND_CONNECT)
		return false;
	trap_continue(&trapped->trap);
	return true;
}

static void on_access(void *context, const struct access *access)
{
	struct extras *extras = context;

	if (extras->manifest)
		manifest_note(extras->manifest, access);
	if (extras->clock)
		fake_clock_note(extras->clock, access);
}

/* In front of the shim, which is last. */
static void preload_library(struct strings *variables)
{
	VEC_EACH(variable, variables) {
		if (!text_starts_with(*variable, "LD_PRELOAD="))
			continue;

		AUTO_FREE char *given = *variable;

		*variable = xasprintf("%.*s" INSIDE_REPEAT ":" INSIDE_SHIM,
				      (int)(strlen(given) - strlen(INSIDE_SHIM)), given);
	}
}

static void add_source_date(const struct plan *plan, struct strings *variables)
{
	VEC_EACH(variable, variables)
		if (text_starts_with(*variable, "SOURCE_DATE_EPOCH="))
			return;
	if (plan->clock.seconds >= 0)
		strings_addf(variables, "SOURCE_DATE_EPOCH=%lld", (long long)plan->clock.seconds);
}

static int tap_output(struct extras *extras, struct job_setup *job, struct error *err)
{
	const struct replay_setup *replay = extras->replay;
	int terminal = job->terminal < 0 ? -1 : job->streams[job->terminal];
	int r = 0;

	if (replay)
		job->streams[STDOUT_FILENO] = job->streams[STDERR_FILENO];
	if (extras->plan->hermetic)
		r = tap_open(job->streams, replay ? replay->merged : tap_streams_are_merged(),
			     &extras->tap, err);
	if (terminal >= 0 && job->streams[job->terminal] != terminal)
		job->terminal = -1;
	return r;
}

int extras_start(struct extras *extras, const struct sandbox *sandbox, struct event_base *base,
		 struct audit *audit, struct job_setup *job, struct strings *variables,
		 struct error *err)
{
	const struct plan *plan = extras->plan;
	int r = tap_output(extras, job, err);

	if (plan->hermetic) {
		job->flags |= JOB_DEFAULT_SIGNALS;
		extras->manifest = manifest_new(plan, sandbox->fds[READY_ROOT]);
	}
	if (plan->seed.set) {
		job->flags |= JOB_FIXED_LAYOUT;
		seed_add_variables(plan, variables);
		r = r ?: seed_start(plan, sandbox, base, audit, &extras->seed, err);
	}
	if (plan->clock.set) {
		add_source_date(plan, variables);
		r = r ?: fake_clock_start(plan, sandbox, &extras->clock, err);
	}
	if (plan->seed.set || plan->clock.set)
		preload_library(variables);
	if (extras->manifest || extras->clock)
		audit_observe(audit, on_access, extras);
	if (r == 0 && extras->overlays)
		overlays_begin(extras->overlays);
	return r;
}

bool extras_drain(struct extras *extras, struct event_base *base, struct audit *audit)
{
	return !extras->tap || tap_finish(extras->tap, base, audit);
}

void extras_finish(struct extras *extras, struct audit *audit, struct error *err)
{
	if (extras->manifest)
		manifest_write(extras->manifest, audit);
	if (extras->clock)
		fake_clock_finish(extras->clock, audit, err);
}

void extras_close(struct extras *extras, struct error *err)
{
	tap_free(extras->tap);
	seed_free(extras->seed);
	fake_clock_free(extras->clock);
	manifest_free(extras->manifest);
	overlays_close(extras->overlays, err);
}
