/* Which stream each process draws from. Its key comes from its parent's key and its own command
 * line, not from when it started, so the jobs of a parallel build get the same keys in any order.
 */
#pragma once

#include <sys/types.h>

#include "common/base/alloc.h"
#include "supervisor/repeat/stream.h"

struct process_streams;

NEVER_NULL struct process_streams *process_streams_new(uint64_t seed, pid_t init);
void process_streams_free(struct process_streams *streams);

/* In each of these, thread is stopped. The stream is valid until the next call. */
struct stream *process_streams_get(struct process_streams *streams, pid_t thread);
void process_streams_will_exec(struct process_streams *streams, pid_t thread, const char *arguments,
			       size_t size);

/* A fork has no command line of its own, so its parent takes a ticket for it. */
uint64_t process_streams_will_fork(struct process_streams *streams, pid_t thread);
void process_streams_forked(struct process_streams *streams, pid_t thread, uint64_t ticket);
