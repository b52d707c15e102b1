/* A run, and its features: what it does beside sandboxing and auditing. To add one, define a
 * struct feature, and list it in run/features.c. */
#pragma once

#include "policy/language/policy.h"
#include "supervisor/call/decode.h"
#include "supervisor/call/worker.h"
#include "supervisor/record/audit.h"
#include "supervisor/sandbox/sandbox.h"

/* A replay: every write is thrown away, and the command's stdout goes to stderr. */
struct replay_setup {
	bool merged; /* stdout is hashed together with stderr */
};

struct active_feature {
	const struct feature *row;
	void *state;
};

/* What the parts of a run share. It outlives them. */
struct run_context {
	const struct plan *plan; /* the one in force; each grant brings the next */
	const struct new_record *record;
	const struct replay_setup *replay; /* NULL in an ordinary run */
	const struct policy *policy;	   /* what the first plan came from; NULL in a replay */
	enum sensor sensor; /* never SENSOR_AUTO; until `start`, eBPF may yet give way */
	bool can_trap;

	/* For `prepare` to amend. */
	const struct plan *launch; /* what the sandbox is built from */
	const struct overlay_ns *overlay_ns;
	bool takes_grants;
	unsigned traps; /* a set of enum filter_extra */

	/* There from `start` on, which may amend the last three. */
	struct event_base *base;
	struct sandbox *sandbox;
	struct audit *audit;
	struct net *net;
	struct terminal *terminal; /* or NULL */
	struct sense *sense;
	struct tracer *tracer;		/* if the sensor is eBPF */
	struct worker worker;		/* for all that hashes, copies or walks a tree in mid-run */
	const struct strings *withheld; /* see secrets_conceal(); or NULL */
	struct job_setup job;
	struct strings variables;

	/* For run.c alone. */
	VEC(struct active_feature) features;
	char *inside_plan;
};

/* The steps, in the order of a run. Each may be NULL. state is `size` bytes, zeroed at first. */
struct feature {
	size_t size;
	bool (*wanted)(const struct plan *plan); /* NULL if every run has it */
	/* Before the sandbox is spawned. */
	int (*prepare)(void *state, struct run_context *run, struct error *err);
	/* Just before the command starts. */
	int (*start)(void *state, struct run_context *run, struct error *err);
	/* Sees each trapped call before the sensors do. Returns whether it sees to the answer.
	 * A call that changes files finds the worker idle, and waits for jobs added here. */
	bool (*trapped)(void *state, struct run_context *run, const struct trapped_call *call);
	/* Told of every recorded access, repeats included. */
	void (*accessed)(void *state, struct run_context *run, const struct access *access);
	/* Once nothing runs inside, while the terminal is still there. False fails the run. */
	bool (*drain)(void *state, struct run_context *run);
	/* Once the last access is in, and the worker idle. Here and below, err takes remarks. */
	void (*finish)(void *state, struct run_context *run, struct error *err);
	/* Once sandbox and audit are gone, even if `prepare` failed or `start` never came. */
	void (*close)(void *state, struct error *err);
};
