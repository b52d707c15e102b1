/* The folder of a file that the user named for limen to write. A run may have left links on the way
 * to it, so only those that no run is expected to write are followed. */
#pragma once

#include "common/base/error.h"

struct destination {
	int folder;
	char *real; /* the folder's path */
	char *path; /* of the file, by way of the descriptor, so that no later link changes it */
};

/* The caller clears *ret, which may be repeated and done to a zeroed one. */
MUST_CHECK int destination_open(const char *path, struct destination *ret, struct error *err);
void destination_clear(struct destination *destination);
