/* The seccomp filter: what is refused outright, and what is stopped for the supervisor to see. */
#pragma once

#include <linux/filter.h>

#include "policy/plan/plan.h"
#include "supervisor/call/syscalls.h"

/* What some runs trap under every sensor. */
enum filter_extra {
	TRAP_RENAMES = 1 << 0,
	TRAP_RANDOMNESS = 1 << 1,  /* getrandom, opens and execs */
	HOST_NETWORK = 1 << 2,	   /* so no family of sockets has to be refused */
	TRAP_CHANGES = 1 << 3,	   /* every call that may change a file, even on the lane */
	TRAP_NEW_SCRIPTS = 1 << 4, /* the few opens that filter_is_new_script() picks */
};

/* Whether a call creates a file with mode 0755, as git-lfs does its hooks. Most use 0666 or 0777.
 */
bool filter_is_new_script(const struct syscall_row *row, const uint64_t arguments[6]);

bool filter_traps_for_audit(const struct syscall_row *row, enum sensor sensor);
bool filter_honours_mark(const struct syscall_row *row, enum sensor sensor);

/* Without a listener nothing is trapped, and sockets of unconfined families are refused outright.
 * The caller frees ret->filter. */
MUST_CHECK int filter_build(enum sensor sensor, bool listener, unsigned extras,
			    struct sock_fprog *ret, struct error *err);

/* False if a filter above us already has a listener: the kernel allows only one. */
bool filter_can_listen(void);
