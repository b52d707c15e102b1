/* The BPF program's life in the kernel. Only loading and attaching need privilege. */
#pragma once

#include "bpf/ring.h"
#include "bpf/state.h"
#include "bpf/target.h"

#define PROGRAM_HOOKS 4

/* Start from a zeroed one. What program_detach() leaves lasts until the process ends. */
struct program {
	struct bpf_object *object;
	struct bpf_link *links[PROGRAM_HOOKS];
	struct state *state;
	struct ring ring;
};

MUST_CHECK int program_load(struct program *program, struct error *err);
MUST_CHECK int program_attach(struct program *program, const struct target *target,
			      struct error *err);
void program_detach(struct program *program);

/* How many events the program could not read, or not fit into the ring. */
uint64_t program_lost(const struct program *program);

/* How often the kernel skipped a hook because a preempted task was still inside it. It does not say
 * whose events those were. Costs a system call for each hook. */
uint64_t program_skipped(const struct program *program);
