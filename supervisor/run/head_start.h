/* bwrap and limen-trace take longer to start than a policy does to compile, so they are started
 * first, from a sketch of the plan. A run uses them only if its plan would have started the same.
 */
#pragma once

#include "policy/language/policy.h"
#include "supervisor/sandbox/sandbox.h"

struct head_start {
	const struct plan *sketch;
	struct sandbox *sandbox; /* or NULL */
	struct tracer *tracer;	 /* or NULL */
};

/* Keeps quiet about what fails, as the run will try that again. */
void head_start_begin(const struct policy *policy, struct head_start *start);

/* Ends what no run has taken. */
void head_start_clear(struct head_start *start);
