/* Which stream each process draws from. Its key comes from its parent's key and its own command
 * line, not from when it started, so the jobs of a parallel build get the same keys in any order.
 */
#pragma once

#include <sys/types.h>

#include "common/base/alloc.h"
#include "supervisor/repeat/stream.h"

struct lineage;

NEVER_NULL struct lineage *lineage_new(uint64_t seed, pid_t init);
void lineage_free(struct lineage *lineage);

/* In each of these, thread is stopped. The stream is valid until the next call. */
struct stream *lineage_stream(struct lineage *lineage, pid_t thread);
void lineage_will_exec(struct lineage *lineage, pid_t thread, const char *arguments, size_t size);

/* A fork has no command line of its own, so its parent takes a ticket for it. */
uint64_t lineage_will_fork(struct lineage *lineage, pid_t thread);
void lineage_forked(struct lineage *lineage, pid_t thread, uint64_t ticket);
