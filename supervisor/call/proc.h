/* Reads a sandboxed thread's state. All of it is the sandbox's to choose, and can change at once.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens /proc/THREAD/entry. Returns the descriptor, or -1. */
int proc_open(pid_t thread, const char *entry, int flags);

/* Reads up to size - 1 bytes of it and adds a NUL. Returns how many it read. */
size_t proc_read(pid_t thread, const char *entry, char *text, size_t size);

bool proc_link(pid_t thread, const char *entry, char text[PATH_MAX]);

/* The id of the thread's process, or 0 if it is gone. */
pid_t proc_leader(pid_t thread);

struct proc_origin {
	pid_t parent;
	uint64_t start_time;
	bool is_leader;
	bool is_fork; /* it has not made an exec of its own */
	/* A hash of where exec put things in its memory, which a fork shares. Addresses are random,
	 * so it tells one exec from another. 0 if it cannot be read. */
	uint64_t layout;
	uint64_t arguments, arguments_end; /* addresses */
};

/* False if the thread is gone. */
bool proc_origin(pid_t thread, struct proc_origin *ret);

/* Both return 0 or -errno. -ENAMETOOLONG is what the call itself will get. */
int proc_memory(pid_t thread, uint64_t address, void *data, size_t size);
int proc_string(pid_t thread, uint64_t address, char text[PATH_MAX]);
