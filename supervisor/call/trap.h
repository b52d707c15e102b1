/* A system call that the filter has stopped. Each gets exactly one answer, now or later. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct trap {
	int listener;
	uint64_t id;
	pid_t thread;
};

/* Lets the kernel run the call. */
void trap_continue(const struct trap *trap);

/* Ends the call without running it. result is its return value, or -errno. */
void trap_return(const struct trap *trap, int64_t result);

/* False once the caller has died or been interrupted. */
bool trap_is_waiting(const struct trap *trap);

/* A descriptor for the caller's open file fd, which the caller of this closes; or -errno. */
int trap_borrow_fd(const struct trap *trap, int fd);

/* Gives the caller a copy of our fd. Returns its number there, or -errno. This is no answer yet. */
int trap_lend_fd(const struct trap *trap, int fd, bool cloexec);
