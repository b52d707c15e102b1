#include "supervisor/run/run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/hints.h"
#include "common/protocol/landlock.h"
#include "policy/advice/hints.h"
#include "supervisor/doctor/check.h"
#include "supervisor/run/extras.h"
#include "supervisor/run/watch.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sandbox/helpers.h"
#include "supervisor/sandbox/mount_points.h"
#include "supervisor/sense/sense.h"

struct run {
	const struct plan *plan;
	const struct new_record *record;
	const struct replay_setup *replay;
	struct extras extras;
	struct sensor_choice choice;
	struct sock_fprog filter;
	char *inside_plan;
	int mount_points;

	struct event_base *base;
	struct sandbox *sandbox;
	struct tracer *tracer;
	struct sense *sense;
	struct audit *audit;
	struct net *net;
	struct terminal *terminal;
};

static void run_clear(struct run *run, struct error *err)
{
	terminal_free(run->terminal);
	if (run->net)
		net_stop(run->net);
	if (run->tracer)
		tracer_free(run->tracer);
	sense_free(run->sense);
	audit_free(run->audit);
	sandbox_free(run->sandbox);
	mount_points_release(run->mount_points);
	extras_close(&run->extras, err);
	if (run->base)
		event_base_free(run->base);
	free(run->filter.filter);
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

/* After bwrap has started, so that the command keeps the user's own limit. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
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

static int start_processes(struct run *run, struct error *err)
{
	AUTO_FREE char *helpers = NULL;
	sigset_t signal_mask;
	int r = helpers_locate(&helpers, err);

	if (r < 0)
		return r;

	AUTO_FREE char *tracer = path_join(helpers, "limen-trace");

	r = sensor_choose(run->plan, tracer, &run->choice, err) ?: make_directories(run->plan, err);
	r = r ?: mount_points_claim(run->plan, &run->mount_points, err);
	if (r == 0)
		r = extras_prepare(&run->extras, run->plan, run->record->id, run->replay,
				   &run->choice, err);
	watch_block_signals(&signal_mask);
	if (r == 0 && run->choice.sensor == SENSOR_EBPF)
		r = tracer_spawn(tracer, &run->tracer, err);
	if (r == 0)
		r = sandbox_spawn(extras_launch_plan(&run->extras), extras_overlay_ns(&run->extras),
				  helpers, &signal_mask, &run->sandbox, err);
	raise_descriptor_limit();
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

static int build_filter(struct run *run, struct error *err)
{
	unsigned flags =
		extras_traps(&run->extras) | (run->plan->net.mode == NETWORK_ON ? HOST_NETWORK : 0);

	return filter_build(run->choice.sensor, run->choice.listener, flags, &run->filter, err);
}

static int open_audit(struct run *run, struct error *err)
{
	return audit_start(run->base, run->plan, run->record, run->choice.sensor, &run->audit, err);
}

/* What can be done while bwrap is busy. */
static int prepare(struct run *run, struct error *err)
{
	AUTO_JSON json_t *inside = plan_to_inside_json(run->plan);

	run->inside_plan = must_alloc(json_dumps(inside, JSON_COMPACT));
	run->sense = sense_new();
	run->base = make_loop(&run->plan->net);
	if (!run->base)
		return fail_errno(err, errno, "cannot make an event loop");

	int r = build_filter(run, err);

	/* The record names its sensor, and a tracer may yet fail to attach. */
	return r < 0 || run->tracer ? r : open_audit(run, err);
}

static int attach_tracer(struct run *run, struct error *err)
{
	struct error reason = { 0 };
	bool required = run->plan->sensor == SENSOR_EBPF;
	int r = tracer_attach(run->tracer, run->sandbox->fds[READY_PID_NAMESPACE], run->base,
			      sense_tracer_sink(run->sense), required ? err : &reason);

	if (r == 0 || required)
		return r;
	tracer_free(TAKE(run->tracer));
	free(TAKE(run->filter.filter));
	return sensor_choose(run->plan, NULL, &run->choice, err) ?: build_filter(run, err);
}

static int start_watching(struct run *run, struct error *err)
{
	const struct plan *plan = run->plan;
	int r = run->tracer ? attach_tracer(run, err) ?: open_audit(run, err) : 0;

	if (r == 0)
		r = net_start(run->base, plan, run->audit, run->sandbox->fds[READY_NET_NAMESPACE],
			      &run->net, err);
	if (r < 0)
		return r;
	if (!run->choice.listener) {
		audit_blind_spot(run->audit,
				 "Unix sockets went ungated: the seccomp listener was taken");
		fprintf(stderr,
			"limen: the kernel allows one seccomp listener and it is taken, "
			"so this run is isolated but %s\n",
			run->tracer ? "the host's Unix sockets are not gated" : "not audited");
	}
	return sense_start(run->sense,
			   &(struct sense_setup){ .base = run->base,
						  .plan = plan,
						  .sandbox = run->sandbox,
						  .audit = run->audit,
						  .net = run->net,
						  .sensor = run->choice.sensor,
						  .tracer = run->tracer,
						  .intercept = extras_traps(&run->extras)
								       ? extras_intercept
								       : NULL,
						  .context = &run->extras },
			   err);
}

/* The shim comes last, so that a library of the user's sees every call before it does. */
static void list_variables(const struct run *run, struct strings *variables)
{
	static const char preload[] = "LD_PRELOAD=";
	const char *preloaded = "";

	VEC_EACH(variable, &run->plan->environment) {
		if (text_starts_with(*variable, preload))
			preloaded = *variable + strlen(preload);
		else if (!text_starts_with(*variable, "LIMEN_RUN="))
			strings_add(variables, *variable);
	}
	if (plan_value(run->plan, D_HINTS) == SWITCH_ON)
		strings_add(variables, HINTS_VARIABLE "=on");
	strings_addf(variables, "LIMEN_RUN=%s", run->plan->hermetic ? "hermetic" : run->record->id);
	strings_addf(variables, "%s%s%s%s", preload, preloaded, *preloaded ? ":" : "", INSIDE_SHIM);
}

static int put_hints(const struct run *run, struct error *err)
{
	size_t size;
	AUTO_FREE char *table =
		plan_value(run->plan, D_HINTS) == SWITCH_ON ? hints_build(run->plan, &size) : NULL;

	return table ? sandbox_put_file(run->sandbox, HINTS_FILE, table, size, err) : 0;
}

static int start_command(struct run *run, struct error *err)
{
	AUTO(strings_clear) struct strings variables = { 0 };
	struct job_setup job = { .arguments = run->plan->command.items,
				 .filter = run->filter,
				 .streams = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
				 .umask = run->plan->hermetic ? 022 : -1 };
	int r = sandbox_put_file(run->sandbox, INSIDE_PLAN, run->inside_plan,
				 strlen(run->inside_plan), err);

	if (run->sandbox->input >= 0)
		job.streams[STDIN_FILENO] = run->sandbox->input;
	r = r ?: put_hints(run, err);
	r = r
		    ?: terminal_open(run->base, run->sandbox->fds[READY_ROOT], job.streams,
				     &run->terminal, err);
	r = r ?: require_spare_descriptors(err);
	if (r < 0)
		return r;
	list_variables(run, &variables);
	job.terminal = terminal_stream(run->terminal);
	if (run->choice.listener)
		job.flags |= JOB_LISTENER;
	if (run->plan->net.mode == NETWORK_ON && landlock_can_scope())
		job.flags |= JOB_SCOPE_SOCKETS;
	if (terminal_is_interactive(run->terminal)) {
		job.flags |= JOB_FOREGROUND;
		terminal_take_keyboard(run->terminal);
	}
	r = extras_start(&run->extras, run->sandbox, run->base, run->audit, &job, &variables, err);
	job.variables = variables.items;
	return r ?: sandbox_start(run->sandbox, &job, err);
}

static struct run_outcome see_through(struct run *run, struct error *err)
{
	sense_listen(run->sense);

	struct watch_end end = watch_command(
		&(struct watch_setup){ run->base, run->plan, run->sandbox, run->terminal }, err);

	if (!extras_drain(&run->extras, run->base, run->audit))
		end.status = end.status ?: EXIT_FAILURE;
	terminal_free(TAKE(run->terminal));
	sense_finish(run->sense);
	net_remark(run->net, err);
	net_stop(TAKE(run->net));
	extras_finish(&run->extras, run->audit, err);
	if (!end.orderly)
		audit_lost(run->audit, 1);

	int r = audit_finish(run->audit, end.status);

	if (r < 0)
		error_add(err, -r, "the record %s is cut short", run->record->path);
	return (struct run_outcome){ end.status, audit_is_noteworthy(run->audit) ||
							 run->choice.sensor == SENSOR_OFF };
}

int run_plan(const struct plan *plan, const struct new_record *record,
	     const struct replay_setup *replay, struct run_outcome *ret, struct error *err)
{
	struct run run = { .plan = plan, .record = record, .replay = replay, .mount_points = -1 };
	int r = start_processes(&run, err);

	r = r ?: prepare(&run, err);
	r = r ?: sandbox_await(run.sandbox, extras_launch_plan(&run.extras), err);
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
