#include "supervisor/run/run.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/landlock.h"
#include "supervisor/doctor/check.h"
#include "supervisor/net/net.h"
#include "supervisor/run/features.h"
#include "supervisor/run/sensor.h"
#include "supervisor/run/watch.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sandbox/helpers.h"
#include "supervisor/sandbox/terminal.h"
#include "supervisor/sense/sense.h"

/* Runs the next statement for each of the run's features that has this step. */
#define EACH_WITH(step, feature, run)                                                              \
	VEC_EACH(feature, &(run)->features)                                                        \
		if ((feature)->row->step)

static void run_clear(struct run_context *run, struct error *err)
{
	terminal_free(run->terminal);
	net_stop(run->net);
	tracer_free(run->tracer);
	sense_free(run->sense);
	audit_free(run->audit);
	sandbox_free(run->sandbox);
	EACH_WITH(close, feature, run)
		feature->row->close(feature->state, err);
	VEC_EACH(feature, &run->features)
		free(feature->state);
	free(run->features.items);
	strings_clear(&run->variables);
	if (run->base)
		event_base_free(run->base);
	free(run->job.filter.filter);
	free(run->inside_plan);
}

static int make_directories(const struct plan *plan, struct error *err)
{
	VEC_EACH(directory, &plan->directories) {
		int r = file_make_dirs(*directory, 0700);

		if (r < 0)
			return fail_errno(err, -r, "cannot create %s", *directory);
	}
	return 0;
}

/* Once the command runs it is too late to refuse, and watching it takes a few more. */
static int require_spare_descriptors(struct error *err)
{
	int spare[8], r = 0;

	ARRAY_EACH(fd, spare)
		if ((*fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) < 0)
			r = -errno;
	ARRAY_EACH(fd, spare)
		close_slot(fd);
	return r < 0 ? fail_errno(err, -r, "cannot watch the command; raise 'ulimit -Hn'") : 0;
}

static int prepare_features(struct run_context *run, struct error *err)
{
	int r = 0;

	for (const struct feature *const *row = features; *row && r == 0; row++) {
		if ((*row)->wanted && !(*row)->wanted(run->plan))
			continue;

		void *state = xcalloc(1, (*row)->size ?: 1);

		VEC_PUSH(&run->features, { *row, state });
		r = (*row)->prepare ? (*row)->prepare(state, run, err) : 0;
	}
	return r;
}

static bool on_trapped(struct run_context *run, const struct trapped_call *call)
{
	EACH_WITH(trapped, feature, run)
		if (feature->row->trapped(feature->state, run, call))
			return true;
	return false;
}

static void on_access(void *context, const struct access *access)
{
	struct run_context *run = context;

	EACH_WITH(accessed, feature, run)
		feature->row->accessed(feature->state, run, access);
}

static int choose_sensor(struct run_context *run, const char *tracer, struct error *err)
{
	struct sensor_choice choice = { 0 };
	int r = sensor_choose(run->plan, tracer, &choice, err);

	run->sensor = choice.sensor;
	run->can_trap = choice.listener;
	return r;
}

static int start_processes(struct run_context *run, struct head_start *early, struct error *err)
{
	AUTO_FREE char *helpers = NULL;
	sigset_t signal_mask;
	int r = helpers_locate(&helpers, err);

	if (r < 0)
		return r;

	AUTO_FREE char *tracer = path_join(helpers, "limen-trace");

	r = choose_sensor(run, tracer, err) ?: make_directories(run->plan, err);
	r = r ?: prepare_features(run, err);
	watch_block_signals(&signal_mask);
	if (r == 0 && run->sensor == SENSOR_EBPF && !(run->tracer = TAKE(early->tracer)))
		r = tracer_spawn(tracer, &run->tracer, err);
	if (r == 0)
		r = sandbox_spawn(run->launch, run->overlay_ns, helpers, &signal_mask,
				  early->sandbox, &run->sandbox, err);
	head_start_clear(early);
	return r;
}

/* Through poll, a trapped caller hands its CPU straight to us and gets it straight back. epoll
 * loses that, and is worth it only where there can be many connections to watch. */
static struct event_base *make_loop(const struct net_policy *net)
{
	struct event_config *config = must_alloc(event_config_new());

	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
	if (net->mode != NETWORK_FILTER && !net->host_ports.count && !net->published.count)
		event_config_avoid_method(config, "epoll");

	struct event_base *base = event_base_new_with_config(config);

	event_config_free(config);
	return base;
}

static int build_filter(struct run_context *run, struct error *err)
{
	unsigned flags = run->traps | (run->plan->net.mode == NETWORK_ON ? HOST_NETWORK : 0);

	return filter_build(run->sensor, run->can_trap, flags, &run->job.filter, err);
}

static int open_audit(struct run_context *run, struct error *err)
{
	return audit_start(run->base, run->plan, run->record, run->sensor, &run->audit, err);
}

/* What can be done while bwrap is busy. */
static int prepare(struct run_context *run, struct error *err)
{
	AUTO_JSON json_t *inside = plan_to_inside_json(run->plan);

	run->inside_plan = must_alloc(json_dumps(inside, JSON_COMPACT));
	run->base = make_loop(&run->plan->net);
	if (!run->base)
		return fail_errno(err, errno, "cannot make an event loop");
	run->sense = sense_new(run, on_trapped);

	int r = build_filter(run, err);

	/* The record names its sensor, and a tracer may yet fail to attach. */
	return r < 0 || run->tracer ? r : open_audit(run, err);
}

static int attach_tracer(struct run_context *run, struct error *err)
{
	struct error reason = { 0 };
	bool required = run->plan->sensor == SENSOR_EBPF;
	int r = tracer_attach(run->tracer, run->sandbox->fds[READY_PID_NAMESPACE], run->base,
			      sense_tracer_sink(run->sense), required ? err : &reason);

	if (r == 0 || required)
		return r;
	tracer_free(TAKE(run->tracer));
	free(TAKE(run->job.filter.filter));
	return choose_sensor(run, NULL, err) ?: build_filter(run, err);
}

static int start_watching(struct run_context *run, struct error *err)
{
	const struct plan *plan = run->plan;
	int r = run->tracer ? attach_tracer(run, err) ?: open_audit(run, err) : 0;

	if (r == 0)
		r = net_start(run->base, plan, run->audit, run->sandbox->fds[READY_NET_NAMESPACE],
			      &run->net, err);
	if (r < 0)
		return r;
	if (!run->can_trap) {
		audit_blind_spot(run->audit,
				 "Unix sockets went ungated: the seccomp listener was taken");
		fprintf(stderr,
			"limen: the kernel allows one seccomp listener and it is taken, "
			"so this run is isolated but %s\n",
			run->tracer ? "the host's Unix sockets are not gated" : "not audited");
	}
	return sense_start(run->sense, err);
}

static int start_command(struct run_context *run, struct error *err)
{
	struct job_setup *job = &run->job;
	int r = sandbox_put_file(run->sandbox, INSIDE_PLAN, run->inside_plan,
				 strlen(run->inside_plan), err);

	if (run->sandbox->input >= 0)
		job->streams[STDIN_FILENO] = run->sandbox->input;
	r = r
		    ?: terminal_open(run->base, run->sandbox->fds[READY_ROOT], job->streams,
				     &run->terminal, err);
	r = r ?: require_spare_descriptors(err);
	if (r < 0)
		return r;
	VEC_EACH(variable, &run->plan->environment)
		if (!text_starts_with(*variable, "LD_PRELOAD=") &&
		    !text_starts_with(*variable, "LIMEN_RUN="))
			strings_add(&run->variables, *variable);
	job->terminal = terminal_stream(run->terminal);
	if (run->can_trap)
		job->flags |= JOB_LISTENER;
	if (run->plan->net.mode == NETWORK_ON && landlock_can_scope())
		job->flags |= JOB_SCOPE_SOCKETS;
	if (terminal_is_interactive(run->terminal)) {
		job->flags |= JOB_FOREGROUND;
		terminal_take_keyboard(run->terminal);
	}
	EACH_WITH(start, feature, run)
		r = r ?: feature->row->start(feature->state, run, err);
	EACH_WITH(accessed, feature, run)
		audit_observe(run->audit, on_access, run);
	job->variables = run->variables.items;
	return r ?: sandbox_start(run->sandbox, job, err);
}

static struct run_outcome see_through(struct run_context *run, struct error *err)
{
	struct error advice = { 0 };

	sense_listen(run->sense);

	struct watched job = { run->base,
			       run->sandbox->control,
			       run->terminal,
			       run->plan->command.items[0],
			       plan_value(run->plan, D_TIMEOUT),
			       "the sandbox was killed from outside" };
	struct watch_end end = watch_command(&job, err);

	EACH_WITH(drain, feature, run)
		if (!feature->row->drain(feature->state, run))
			end.status = end.status ?: EXIT_FAILURE;
	terminal_free(TAKE(run->terminal));
	sense_finish(run->sense);
	net_remark(run->net, err);
	net_advise(run->net, &advice);
	net_stop(TAKE(run->net));
	worker_finish(&run->worker);
	EACH_WITH(finish, feature, run)
		feature->row->finish(feature->state, run, err);
	if (!end.orderly)
		audit_lost(run->audit, 1);

	int r = audit_finish(run->audit, end.status);

	if (r < 0)
		error_add(err, -r, "the record %s is cut short", run->record->path);
	return (struct run_outcome){ end.status,
				     audit_is_noteworthy(run->audit) || run->sensor == SENSOR_OFF,
				     advice };
}

int run_plan(const struct plan *plan, const struct policy *policy, const struct new_record *record,
	     const struct replay_setup *replay, struct head_start *early, struct run_outcome *ret,
	     struct error *err)
{
	struct run_context run = { plan,
				   record,
				   replay,
				   policy,
				   .launch = plan,
				   .job = { .arguments = plan->command.items,
					    .streams = { STDIN_FILENO, STDOUT_FILENO,
							 STDERR_FILENO },
					    .umask = plan->hermetic ? 022 : -1,
					    .flags = plan->hermetic ? JOB_DEFAULT_SIGNALS : 0 } };
	int r = start_processes(&run, early ?: &(struct head_start){ 0 }, err);

	r = r ?: prepare(&run, err);
	r = r ?: sandbox_await(run.sandbox, err);
	r = r ?: start_watching(&run, err);
	r = r ?: start_command(&run, err);
	if (r == -ECHILD) {
		if (!essentials_explain(err))
			error_add(err, 0,
				  "a plain sandbox works here; --dry-run shows what this one adds");
		error_add(err, 0, "the sandbox could not be built, so nothing ran");
	}
	if (r == 0)
		*ret = see_through(&run, err);
	run_clear(&run, err);
	return r;
}
