/* The sensors of one run, wired to its audit. */
#pragma once

#include "supervisor/call/decode.h"
#include "supervisor/call/worker.h"
#include "supervisor/net/net.h"
#include "supervisor/sandbox/sandbox.h"
#include "supervisor/sense/tracer.h"

struct sense;

/* All of it is borrowed until sense_free(). */
struct sense_setup {
	struct event_base *base;
	const struct plan *plan;
	const struct sandbox *sandbox;
	struct audit *audit;
	const struct worker *worker;
	struct net *net;
	enum sensor sensor;
	struct tracer *tracer; /* if the sensor is eBPF */
	/* Sees each trapped call first, and returns whether it has answered it. */
	bool (*intercept)(void *context, const struct trapped_call *trapped);
	void *context;
};

/* Comes first, because the choice of sensor depends on whether the tracer attaches. */
NEVER_NULL struct sense *sense_new(void);
const struct tracer_sink *sense_tracer_sink(const struct sense *sense);

MUST_CHECK int sense_start(struct sense *sense, const struct sense_setup *setup, struct error *err);

/* Serves the sandbox's listener, once it has one. */
void sense_listen(struct sense *sense);

/* The worker's `turned`. */
void sense_worker_turned(void *sense, bool busy);

/* Once nothing runs inside: takes in the last events. */
void sense_finish(struct sense *sense);

void sense_free(struct sense *sense);
