/* Asks git about objects that a run may have written. It runs in a sandbox of its own, without a
 * network, and sees the system's programs, those objects and the first folder's index: no config,
 * hook or other file.
 */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* Git folders whose objects count together, such as the host's and an overlay's upper one. */
struct git_objects {
	int tops[2];	    /* descriptors; -1 for none */
	const char *folder; /* below each, without links */
	bool long_ids;	    /* SHA-256 */
};

/* Runs `git WORDS` with input on its stdin. Returns its output, which ends in an added NUL and
 * which the caller frees; NULL if git is missing, fails, or takes too long. size may be NULL. */
char *git_objects_ask(const struct git_objects *objects, const char *const *words,
		      const char *input, size_t *size);
