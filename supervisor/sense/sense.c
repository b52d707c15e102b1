#include "common/base/tree.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sense/file_calls.h"
#include "supervisor/sense/socket_calls.h"
#include "supervisor/sense/state.h"

int sense_observe(struct sense *sense, const struct call *call, program_id program,
		  uint32_t namespace, const struct trap *trap, bool answers)
{
	pid_t thread = trap ? trap->thread : 0;
	struct call_context cx = { .plan = sense->run->plan,
				   .audit = sense->run->audit,
				   .files = sense->files,
				   .repositories = sense->repositories,
				   .agent_settings = sense->agent_settings,
				   .effect = sense->effect,
				   .own_scratch = &sense->own_scratch,
				   .view = views_get(sense->views, namespace, thread),
				   .caller = trap,
				   .program = program,
				   .call = call };

	if (call->kind >= KIND_CONNECT)
		return socket_call_observe(&cx, sense->run->net, &sense->abstract,
					   answers ? trap : NULL);
	file_call_observe(&cx);
	if (answers)
		trap_continue(trap);
	return 0;
}

static void on_lane_call(void *context, program_id program, const struct call *call)
{
	struct sense *sense = context;

	if (program < sense->lane_namespaces.count)
		sense_observe(sense, call, program, sense->lane_namespaces.items[program], NULL,
			      false);
}

static void on_traced_call(void *context, const struct tracee *who, const struct call *call)
{
	struct sense *sense = context;
	bool gated = call->kind >= KIND_CONNECT && call->kind != KIND_BIND &&
		     sense->run->sandbox->listener >= 0;

	if (!gated)
		sense_observe(sense, call, programs_of_traced(sense->programs, who->process),
			      who->mount_namespace, NULL, false);
}

static void on_forked(void *context, pid_t parent, pid_t child)
{
	programs_forked(((struct sense *)context)->programs, parent, child);
}

static void on_executed(void *context, const struct tracee *who, const struct exec_image *image)
{
	programs_executed(((struct sense *)context)->programs, who->process, image);
}

static void on_exited(void *context, pid_t process)
{
	programs_exited(((struct sense *)context)->programs, process);
}

static void on_lost(void *context, uint64_t count)
{
	audit_lost(((struct sense *)context)->run->audit, count);
}

static void on_stopped(void *context)
{
	audit_tracer_stopped(((struct sense *)context)->run->audit);
}

struct sense *sense_new(struct run_context *run, sense_intercept *intercept)
{
	struct sense *sense = xcalloc(1, sizeof(*sense));

	sense->run = run;
	sense->intercept = intercept;
	sense->repositories = repositories_new();
	sense->changing.descriptors = -1;
	if (run->can_trap && run->sensor != SENSOR_OFF)
		run->traps |= TRAP_CHANGES;
	run->worker = (struct worker){ run->base, sense_worker_turned, .context = sense };
	sense->sink = (struct tracer_sink){ .context = sense,
					    .forked = on_forked,
					    .executed = on_executed,
					    .exited = on_exited,
					    .called = on_traced_call,
					    .lost = on_lost,
					    .stopped = on_stopped };
	return sense;
}

const struct tracer_sink *sense_tracer_sink(const struct sense *sense)
{
	return &sense->sink;
}

int sense_start(struct sense *sense, struct error *err)
{
	const struct run_context *run = sense->run;

	sense->files = files_new(run->sandbox->fds[READY_ROOT]);
	sense->agent_settings = agent_settings_new(run->plan);
	sense->views = views_new(run->sandbox->fds[READY_MOUNTINFO]);
	sense->programs = programs_new(run->audit, run->sandbox->init);
	if (run->can_trap && run->sensor != SENSOR_OFF)
		sense->effect = effect_watch_new(sense->run);
	if (run->sensor == SENSOR_SHIM)
		return lane_open(run->base, on_lane_call, sense, &sense->lane, err);
	return 0;
}

void sense_finish(struct sense *sense)
{
	tracer_sync(sense->run->tracer);
	for (uint64_t left = sense->lane ? lane_finish(sense->lane) : 0; left > 0; left--)
		audit_blind_spot(sense->run->audit, KILLED_WHILE_REPORTING);
	repositories_inspect(sense->repositories, sense->run->audit);
	agent_settings_inspect(sense->agent_settings, sense->run->audit);
	worker_finish(&sense->run->worker);
	if (sense->effect)
		effect_write(sense->effect);
}

void sense_free(struct sense *sense)
{
	if (!sense)
		return;
	while (sense->listeners)
		sense_drop_listener(sense->listeners);
	lane_free(sense->lane);
	free(sense->held.items);
	free(sense->lane_namespaces.items);
	abstract_sockets_clear(&sense->abstract);
	repositories_free(sense->repositories);
	agent_settings_free(sense->agent_settings);
	effect_watch_free(sense->effect);
	close_slot(&sense->changing.descriptors);
	tree_free(sense->own_scratch, NULL);
	programs_free(sense->programs);
	views_free(sense->views);
	files_free(sense->files);
	free(sense);
}
