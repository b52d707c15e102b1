/* Files in an agent's state. Its runs have written there, so nothing in it is trusted and no link
 * is followed. top is the state's folder, or -1 if there is none yet. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/cleanup.h"

/* The caller frees *ret. -ENOENT also for an empty file, which is what a mount point looks like;
 * -EEXIST for a link, a pipe or the like; -ENOTDIR if one is on the way. */
MUST_CHECK int state_read(int top, const char *path, size_t limit, char **ret, size_t *size);

/* Makes the folders on the way, and puts the file in place in one step. */
MUST_CHECK int state_write(int top, const char *path, const char *data, size_t size,
			   bool executable);
