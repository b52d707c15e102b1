#include "supervisor/run/head_start.h"

#include "common/base/path.h"
#include "policy/compile/compile.h"
#include "supervisor/run/sensor.h"
#include "supervisor/sandbox/helpers.h"
#include "supervisor/sense/tracer.h"

/* Then bwrap starts in a namespace that is not there yet. */
static bool has_overlays(const struct plan *plan)
{
	VEC_EACH(mount, &plan->mounts)
		if (mount->kind == MOUNT_OVERLAY)
			return true;
	return false;
}

static int begin(const struct policy *policy, struct head_start *start, struct error *err)
{
	AUTO_FREE char *helpers = NULL;
	struct sensor_choice choice;
	int r = helpers_locate(&helpers, err) ?: plan_sketch(policy, &start->sketch, err);

	if (r < 0)
		return r;

	AUTO_FREE char *tracer = path_join(helpers, "limen-trace");

	r = sensor_choose(start->sketch, tracer, &choice, err);
	if (r == 0 && choice.sensor == SENSOR_EBPF)
		r = tracer_spawn(tracer, &start->tracer, err);
	if (r == 0 && !has_overlays(start->sketch))
		r = sandbox_spawn_early(start->sketch, helpers, &start->sandbox, err);
	return r;
}

void head_start_begin(const struct policy *policy, struct head_start *start)
{
	begin(policy, start, &(struct error){ 0 });
}

void head_start_clear(struct head_start *start)
{
	tracer_free(TAKE(start->tracer));
	sandbox_free(TAKE(start->sandbox));
	plan_free(TAKE(start->sketch));
}
