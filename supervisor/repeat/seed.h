/* `seed`: answers the calls through which the kernel hands out randomness. */
#pragma once

#include "supervisor/call/decode.h"
#include "supervisor/record/audit.h"
#include "supervisor/sandbox/sandbox.h"

struct seed;

/* Refuses a plan that cannot be seeded safely, and otherwise warns. */
MUST_CHECK int seed_check(const struct plan *plan, bool can_trap, struct error *err);

/* Borrows all but plan. */
MUST_CHECK int seed_start(const struct plan *plan, const struct sandbox *sandbox,
			  struct event_base *base, struct audit *audit, struct seed **ret,
			  struct error *err);

/* Adds what seeds the runtimes that do not simply ask the kernel. */
void seed_add_variables(const struct plan *plan, struct strings *variables);

void seed_answer_getrandom(struct seed *seed, const struct trapped_call *trapped);

/* Returns whether it has answered the call, which it does for opening a random device. */
bool seed_serve(struct seed *seed, const struct trapped_call *trapped);

void seed_free(struct seed *seed);
