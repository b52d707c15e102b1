/* What the host's files were when first looked at. Compiling a policy asks about some two thousand
 * paths, of which most are missing and many come up twice. */
#pragma once

#include <sys/stat.h>

#include "common/base/tree.h"

/* A node's value. Only what exists has a node. */
struct surveyed {
	struct stat status; /* as from lstat() */
	char *target;	    /* of a link, or NULL */

	/* Of a folder: how many names it was asked for in vain, then a filter of those it has. */
	unsigned misses;
	uint64_t *names;
};

/* Returns the node of the root folder. */
NEVER_NULL struct node *survey_new(void);
void survey_free(struct node *root);

/* Moves *node from a folder to the entry whose path is given. Returns 0 or an errno. */
int survey_step(struct node **node, const char *path);

/* The same, but takes the entry for a folder without looking. */
void survey_assume_folder(struct node **node, const char *path);
