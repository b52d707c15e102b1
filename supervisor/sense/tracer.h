/* The supervisor's end of limen-trace: starts it, and turns its stream into calls. */
#pragma once

#include <event2/event.h>

#include "common/base/error.h"
#include "supervisor/call/call.h"

struct tracer;

/* Who made a call. Process ids are those of the supervisor's PID namespace. */
struct tracee {
	pid_t process;
	uint32_t mount_namespace; /* its inode number */
};

/* Called in the order things happened. Arguments are borrowed for the call. */
struct tracer_sink {
	void *context;
	void (*forked)(void *context, pid_t parent, pid_t child); /* not for threads */
	/* Follows the exec's own call. For a script, that call has no opened file. */
	void (*executed)(void *context, const struct tracee *who, const struct exec_image *image);
	void (*exited)(void *context, pid_t process); /* its last thread has; may repeat */
	void (*called)(void *context, const struct tracee *who, const struct call *call);
	void (*lost)(void *context, uint64_t count);
	void (*stopped)(void *context); /* limen-trace has died or hung: nothing follows */
};

/* Whether the helper at this path is there and can get its capabilities. Starts nothing. On
 * failure, err says how to turn eBPF on. */
MUST_CHECK int tracer_check(const char *helper, struct error *err);

/* Starts the helper and returns at once, so that it loads while the sandbox is being built. */
MUST_CHECK int tracer_spawn(const char *helper, struct tracer **ret, struct error *err);

/* Hands over the sandbox's PID namespace and waits until tracing has begun. Borrows base and sink
 * until tracer_free(). */
MUST_CHECK int tracer_attach(struct tracer *tracer, int pid_namespace_fd, struct event_base *base,
			     const struct tracer_sink *sink, struct error *err);

/* Delivers every event that has happened so far, before it returns. Does nothing when called from
 * the sink. */
void tracer_sync(struct tracer *tracer);

/* Does not wait for the kernel to unload the program. */
void tracer_free(struct tracer *tracer);
