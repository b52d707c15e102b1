/* The parts that only some runs have: overlays, the manifest, the clock and the seed. Each step
 * does nothing for a part that the plan does not ask for. */
#pragma once

#include "supervisor/changes/overlay.h"
#include "supervisor/repeat/clock.h"
#include "supervisor/repeat/manifest.h"
#include "supervisor/repeat/seed.h"
#include "supervisor/repeat/tap.h"
#include "supervisor/run/run.h"
#include "supervisor/run/sensor.h"

/* Zeroed at first. In the order of the calls below. */
struct extras {
	const struct plan *plan;
	const struct replay_setup *replay;
	const struct sensor_choice *choice;
	struct overlays *overlays;
	struct manifest *manifest;
	struct fake_clock *clock;
	struct seed *seed;
	struct tap *tap;
};

/* Before the sandbox is spawned. Borrows its arguments; replay may be NULL. */
MUST_CHECK int extras_prepare(struct extras *extras, const struct plan *plan, const char *id,
			      const struct replay_setup *replay, const struct sensor_choice *choice,
			      struct error *err);

/* What to build the sandbox from, and where; the overlay namespace may be NULL. */
const struct plan *extras_launch_plan(const struct extras *extras);
const struct overlay_ns *extras_overlay_ns(const struct extras *extras);

/* A set of enum filter_extra. */
unsigned extras_traps(const struct extras *extras);

/* A sense_setup's `intercept`. */
bool extras_intercept(void *extras, const struct trapped_call *trapped, int number,
		      uint32_t architecture);

/* Just before the command starts. Amends its job and variables. */
MUST_CHECK int extras_start(struct extras *extras, const struct sandbox *sandbox,
			    struct event_base *base, struct audit *audit, struct job_setup *job,
			    struct strings *variables, struct error *err);

/* Once nothing runs inside, and while the terminal is still there. False if output was lost. */
bool extras_drain(struct extras *extras, struct event_base *base, struct audit *audit);

/* Once the last access is in. */
void extras_finish(struct extras *extras, struct audit *audit, struct error *err);

/* Once the sandbox is gone, and before the event loop goes. */
void extras_close(struct extras *extras, struct error *err);
