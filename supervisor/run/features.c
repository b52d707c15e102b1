#include "supervisor/run/features.h"

#include <string.h>

#include "common/base/text.h"
#include "common/protocol/hints.h"
#include "policy/advice/hints.h"
#include "supervisor/changes/rename.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sandbox/mount_points.h"

static int claim_mount_points(void *state, struct run_context *run, struct error *err)
{
	*(struct mount_points *)state = (struct mount_points){ -1, -1 };
	return mount_points_claim(run->plan, state, err);
}

static void release_mount_points(void *state, UNUSED struct error *err)
{
	mount_points_release(*(struct mount_points *)state);
}

static int start_hints(UNUSED void *state, struct run_context *run, struct error *err)
{
	if (plan_value(run->plan, D_HINTS) != SWITCH_ON)
		return 0;

	size_t size;
	AUTO_FREE char *table = hints_build(run->plan, run->takes_grants, &size);

	strings_add(&run->variables, HINTS_VARIABLE "=on");
	return table ? sandbox_put_file(run->sandbox, HINTS_FILE, table, size, err) : 0;
}

/* The shim comes last, so that a library of the user's sees every call before it does. */
static int start_shim(UNUSED void *state, struct run_context *run, UNUSED struct error *err)
{
	const struct plan *plan = run->plan;
	const char *given = "";

	VEC_EACH(variable, &plan->environment)
		if (text_starts_with(*variable, "LD_PRELOAD="))
			given = strchr(*variable, '=') + 1;
	strings_addf(&run->variables, "LIMEN_RUN=%s",
		     plan->hermetic ? "hermetic" : run->record->id);
	strings_addf(&run->variables, "LD_PRELOAD=%s%s%s" INSIDE_SHIM, given, *given ? ":" : "",
		     plan->seed.set || plan->clock.set ? INSIDE_REPEAT ":" : "");
	return 0;
}

static int prepare_overlays(void *state, struct run_context *run, struct error *err)
{
	struct overlays_setup setup = { run->launch, run->record->id, run->replay != NULL,
					run->can_trap, run->record->continues };
	int r = overlays_prepare(&setup, state, err);
	const struct overlays *overlays = *(struct overlays **)state;

	if (overlays) {
		run->launch = &overlays->launch;
		run->overlay_ns = &overlays->overlay_ns;
		run->traps |= overlays->overlay_ns.user >= 0 ? TRAP_RENAMES : 0;
	}
	return r;
}

static int start_overlays(void *state, UNUSED struct run_context *run, UNUSED struct error *err)
{
	if (*(struct overlays **)state)
		overlays_begin(*(struct overlays **)state);
	return 0;
}

static bool repair_rename(void *state, struct run_context *run, const struct trapped_call *call)
{
	const struct overlays *overlays = *(struct overlays **)state;
	struct decoded_call decoded;

	if (overlays && overlays->overlay_ns.user >= 0 && call->row &&
	    call->row->kind == KIND_RENAME && decode_call(call, &decoded) == 0)
		rename_prepare(overlays, &run->worker, call->trap.thread, &decoded.call);
	return false;
}

static void close_overlays(void *state, struct error *err)
{
	overlays_close(*(struct overlays **)state, err);
}

extern const struct feature live_feature, browser_feature, secrets_feature, tap_feature,
	manifest_feature, seed_feature, clock_feature, undo_feature, git_config_feature,
	git_lfs_feature, git_checkouts_feature, git_husky_feature;

/* The order shows in the command's variables, and so in what a replay compares. Overlays are last,
 * so that nothing is held for review unless every other feature has started. */
const struct feature *const features[] = {
	&(const struct feature){ sizeof(struct mount_points), .prepare = claim_mount_points,
				 .close = release_mount_points },
	&(const struct feature){ .start = start_hints },
	&(const struct feature){ .start = start_shim },
	&secrets_feature,
	&live_feature,
	&browser_feature,
	&tap_feature,
	&manifest_feature,
	&seed_feature,
	&clock_feature,
	&undo_feature,
	&git_config_feature,
	&git_lfs_feature,
	&git_checkouts_feature,
	&git_husky_feature,
	&(const struct feature){ sizeof(struct overlays *), .prepare = prepare_overlays,
				 .start = start_overlays, .trapped = repair_rename,
				 .close = close_overlays },
	NULL,
};
