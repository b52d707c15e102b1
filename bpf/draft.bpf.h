/* A message under construction, and the pieces that are added to it. */
#pragma once

#include "bpf/kernel.h"
#include "bpf/state.h"
#include "common/protocol/tracer.h"

/* The verifier checks a global function once, where it would follow a static one down every path of
 * every caller. That keeps loading quick. It also assumes that any pointer argument may be NULL,
 * and lets calls nest eight deep, all of which are in use. */
#define VERIFIED_ONCE __attribute__((noinline))

/* For each plain load of a pointer from the current task, on each path to it, the verifier searches
 * all the kernel's types, which takes a millisecond. A helper call saves that, and costs some
 * nanoseconds every time. So only what runs for every system call is HOT. */
enum pace {
	COLD,
	HOT
};

/* The smaller of two numbers, computed in one register so that the verifier sees the bound. */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
	asm("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "i"(limit));
	return value;
}

/* For every loop in C: Linux 6.1 refuses some of the shapes that clang gives to a real one. */
#define UNROLLED _Pragma("unroll")

/* Defines name(), which calls step() until it returns non-zero, at most 256 times. Two nested
 * loops cost the verifier 32 rounds, and unlike bpf_loop() they work before Linux 5.17. */
#define DEFINE_REPEAT(name, step) DEFINE_16_TIMES(name##_16, step) DEFINE_16_TIMES(name, name##_16)

/* A real loop, in a shape that every kernel takes. To add up stack frames the verifier follows each
 * chain of calls, even to global functions, so unrolled loops would multiply its work. */
#define DEFINE_16_TIMES(name, step)                                                                \
	VERIFIED_ONCE int name(struct draft *draft)                                                \
	{                                                                                          \
		long result, left = 16;                                                            \
                                                                                                   \
		asm volatile("1: r1 = %[draft]; call %[function]; r0 <<= 32; r0 s>>= 32;"          \
			     "if r0 != 0 goto 2f; %[left] += -1; if %[left] != 0 goto 1b;"         \
			     "2: %[result] = r0"                                                   \
			     : [result] "=r"(result), [left] "+&r"(left)                           \
			     : [draft] "r"(draft), [function] "i"(step)                            \
			     : "r0", "r1", "r2", "r3", "r4", "r5", "memory");                      \
		return result;                                                                     \
	}

/* No message has more than four pieces beside an exec's variables, so none is written to past this
 * offset. */
#define OFFSET_MAX (4 * (MESSAGE_PATH_MAX + NAME_MAX + 2))

struct state state;

/* A struct path, as plain numbers. */
struct place {
	__u64 mount, dentry;
};

/* The last base that was walked on this CPU. */
struct recent_base {
	struct place place, root;
	__u64 time_ns, renames;
	__u32 length;
	char trail[512];
};

/* The last of the sandbox's threads that made a call on this CPU. */
struct recent_caller {
	__u64 ids, start_time;
	int process;
};

struct draft {
	__u64 arguments[8];
	struct row row;
	bool is_32bit;
	__u64 next_variable, variables_end;
	__u32 sends_left;
	__u32 used; /* of bytes */
	__u32 trail_start;
	struct place task_root, task_cwd;
	struct place at, root;
	struct place base; /* later trails mostly pass through it, and can stop there */
	__u64 mount_root;  /* the dentry at the top of at.mount */
	struct recent_base recent;
	struct recent_caller caller;

	struct message message;
	char bytes[OFFSET_MAX + MESSAGE_PATH_MAX + 1];
};

_Static_assert(sizeof(struct draft) <= MESSAGE_MAX, "a message must fit its reader");

/* Where the next piece goes, in a form whose bounds the verifier can see. */
static __always_inline char *draft_end(struct draft *draft)
{
	return draft->bytes + at_most(draft->used, OFFSET_MAX);
}

static __always_inline void draft_keep(struct draft *draft, enum piece piece, __u32 length)
{
	draft->message.lengths[piece] = length;
	draft->used += length;
}
