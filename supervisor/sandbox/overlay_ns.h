/* A user and a mount namespace that bwrap is started in, where our overlays
 * are mounted. Mounting them ourselves works with every bwrap, tells us of a refusal in time to
 * copy instead, and lets us ask for `volatile`, without which each copy-up and the unmount would
 * sync.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/cleanup.h"

struct overlay_ns {
	int user, mount; /* -1 if there is none */
};

struct overlay_ns_mount {
	const char *lower, *folder; /* folder holds upper, work and the mount point, tree */
	dev_t device;		    /* of lower, to be sure that it is still the same */
	ino_t inode;
	int tree; /* the mounted overlay, which the caller closes; or -1 if it was refused */
};

/* Mounts what the kernel allows, which may be nothing. */
struct overlay_ns overlay_ns_open(struct overlay_ns_mount *mounts, size_t count);

/* Calls spawn inside. *ret is a child of ours that lives and ends as the spawned process does. */
MUST_CHECK int overlay_ns_spawn(const struct overlay_ns *overlay_ns, int (*spawn)(void *, pid_t *),
				void *context, pid_t *ret);

void overlay_ns_clear(struct overlay_ns *overlay_ns);
