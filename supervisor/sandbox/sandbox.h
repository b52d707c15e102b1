/* A sandbox, from bwrap's start to limen-init's last message. See common/protocol/control.h. */
#pragma once

#include <linux/filter.h>
#include <sys/resource.h>

#include "common/protocol/control.h"
#include "supervisor/sandbox/bwrap.h"

struct sandbox {
	struct bwrap_setup setup;
	struct rlimit descriptors; /* the user's limit, which the command keeps */
	pid_t bwrap, init;
	uint64_t launched_ns;
	int control;
	int messages; /* bwrap's stderr */
	/* Holding the namespaces lets us look up paths for events that outlive their process. */
	int fds[READY_FDS];
	int listener; /* -1 if the job has none */
	int input;    /* what stands in for a file on standard input, or -1 */
};

struct job_setup {
	char *const *arguments;
	char *const *variables;
	struct sock_fprog filter;
	int streams[3];
	int terminal, umask;
	unsigned flags;
};

/* Starts bwrap on a guess at the frame. The result is good only for sandbox_spawn() and
 * sandbox_free(). Borrows sketch. */
MUST_CHECK int sandbox_spawn_early(const struct plan *sketch, const char *helpers,
				   struct sandbox **ret, struct error *err);

/* Returns at once, while bwrap builds the sandbox. Borrows plan, and overlay_ns, which may be NULL.
 * Takes over or ends the bwrap of early, which may be too. Raises our own limit of descriptors. */
MUST_CHECK int sandbox_spawn(const struct plan *plan, const struct overlay_ns *overlay_ns,
			     const char *helpers, const sigset_t *signal_mask,
			     struct sandbox *early, struct sandbox **ret, struct error *err);

/* Waits until it is built, and checks that it holds the files that the plan meant. Here and in
 * sandbox_start(), -ECHILD means that bwrap ended early, and err has only what it said. */
MUST_CHECK int sandbox_await(struct sandbox *sandbox, struct error *err);

/* Creates a file under INSIDE_DIR. Only before the job starts. */
MUST_CHECK int sandbox_put_file(const struct sandbox *sandbox, const char *path, const void *data,
				size_t size, struct error *err);

/* Starts the command. Its first trapped call waits until the listener is served. */
MUST_CHECK int sandbox_start(struct sandbox *sandbox, const struct job_setup *job,
			     struct error *err);

/* Only sends a job, to the socket of a further one. Returns 0 or -errno. */
int sandbox_send_job(const struct sandbox *sandbox, int control, const struct job_setup *job);

/* Ends whatever still runs inside. */
void sandbox_free(struct sandbox *sandbox);
