/* The mount namespaces made inside the sandbox. We learn of each from its mount calls, and hold it
 * open so that its events can still be resolved when its processes are gone. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "supervisor/resolve/mounts.h"

struct view {
	uint32_t namespace;
	int mountinfo_fd, root_fd;
	bool stale;
	uint64_t last_used;
	struct mount_table mounts;
};

struct views;

/* Borrows the sandbox's own mountinfo. */
NEVER_NULL struct views *views_new(int mountinfo_fd);
void views_free(struct views *views);

/* Notes that a stopped thread is about to change its mounts. False if we cannot follow that. */
bool views_will_change(struct views *views, pid_t thread);

/* Notes that the sandbox's own mounts have changed. */
void views_outdate(struct views *views);

/* The mount namespace of a stopped thread; 0, at no cost, while there is only the sandbox's. */
uint32_t views_namespace_of(const struct views *views, pid_t thread);

/* NULL stands for the sandbox's own names. thread is a stopped one in that namespace, or 0. The
 * result is valid until the next views_will_change(). */
const struct view *views_get(struct views *views, uint32_t namespace, pid_t thread);
