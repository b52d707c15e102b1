/* The sensors of one run, wired to its audit. */
#pragma once

#include "supervisor/sandbox/feature.h"
#include "supervisor/sense/tracer.h"

struct sense;

/* Sees each trapped call first, and returns whether it sees to the answer. */
typedef bool sense_intercept(struct run_context *run, const struct trapped_call *call);

/* Borrows run, and sets up its worker. Comes before the tracer is known to attach. */
NEVER_NULL struct sense *sense_new(struct run_context *run, sense_intercept *intercept);
const struct tracer_sink *sense_tracer_sink(const struct sense *sense);

MUST_CHECK int sense_start(struct sense *sense, struct error *err);

/* Serves the sandbox's listener, once it has one. */
void sense_listen(struct sense *sense);

/* Once nothing runs inside: takes in the last events. */
void sense_finish(struct sense *sense);

void sense_free(struct sense *sense);
