/* The supervisor's side of `clock`. The faking itself is in shim/repeat. */
#pragma once

#include "supervisor/record/audit.h"
#include "supervisor/sandbox/sandbox.h"

struct fake_clock;

/* Starts the clock, just before the command. Borrows sandbox. */
MUST_CHECK int fake_clock_start(const struct plan *plan, const struct sandbox *sandbox,
				struct fake_clock **ret, struct error *err);

void fake_clock_note(struct fake_clock *clock, const struct access *access);

/* Names the programs that saw the real time, as a blind spot and in err. The audit borrows the
 * text until it is finished. */
void fake_clock_finish(struct fake_clock *clock, struct audit *audit, struct error *err);

void fake_clock_free(struct fake_clock *clock);
