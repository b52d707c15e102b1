/* Something that a run does beside sandboxing and auditing its command. To add one, define a
 * struct feature, and list it in run/features.c. */
#pragma once

#include "supervisor/call/decode.h"
#include "supervisor/call/worker.h"
#include "supervisor/record/audit.h"
#include "supervisor/sandbox/sandbox.h"

/* A replay: every write is thrown away, and the command's stdout goes to stderr. */
struct replay_setup {
	bool merged; /* stdout is hashed together with stderr */
};

/* What the features of a run share. It outlives them. */
struct run_context {
	const struct plan *plan;
	const char *id;
	const struct replay_setup *replay; /* NULL in an ordinary run */
	bool can_trap;

	/* For `prepare` to amend. */
	const struct plan *launch; /* what the sandbox is built from */
	const struct overlay_ns *overlay_ns;
	unsigned traps; /* a set of enum filter_extra */

	/* There from `start` on, which may amend the last two. */
	struct event_base *base;
	struct sandbox *sandbox;
	struct audit *audit;
	struct worker
		worker; /* for whatever hashes, copies or walks a tree while the command runs */
	struct job_setup job;
	struct strings variables;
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
	 * A call that changes files comes while the worker is idle, and waits for jobs added here.
	 */
	bool (*trapped)(void *state, struct run_context *run, const struct trapped_call *call);
	/* Told of every recorded access, repeats included. */
	void (*accessed)(void *state, struct run_context *run, const struct access *access);
	/* Once nothing runs inside, while the terminal is still there. False fails the run. */
	bool (*drain)(void *state, struct run_context *run);
	/* Once the last access is in, and the worker idle. err takes remarks, here and in `close`.
	 */
	void (*finish)(void *state, struct run_context *run, struct error *err);
	/* Once the sandbox and the audit are gone, even if `prepare` failed or `start` never came.
	 */
	void (*close)(void *state, struct error *err);
};
