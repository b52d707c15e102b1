/* The anteroom: a user and a mount namespace that bwrap is started in, where our overlays are
 * mounted. Mounting them ourselves works with every bwrap, tells us of a refusal in time to copy
 * instead, and lets us ask for `volatile`, without which each copy-up and the unmount would sync.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/cleanup.h"

struct anteroom {
	int user, mount; /* -1 if there is none */
};

struct anteroom_mount {
	const char *lower, *folder; /* folder holds upper, work and the mount point, tree */
	dev_t device;		    /* of lower, to be sure that it is still the same */
	ino_t inode;
	int tree; /* the mounted overlay, which the caller closes; or -1 if it was refused */
};

/* Mounts what the kernel allows, which may be nothing. */
struct anteroom anteroom_open(struct anteroom_mount *mounts, size_t count);

/* Calls spawn inside. *ret is a child of ours that lives and ends as the spawned process does. */
MUST_CHECK int anteroom_spawn(const struct anteroom *anteroom, int (*spawn)(void *, pid_t *),
			      void *context, pid_t *ret);

void anteroom_clear(struct anteroom *anteroom);
