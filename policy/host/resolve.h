/* The one path resolver behind mounts, the dry run and `why`. Unlike realpath() it remembers
 * each link that it follows, and still has an answer when the end is missing. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

struct link {
	char *path;
	char *target; /* as the link has it */
	char *rest;   /* what was left to look up after it */
};

struct resolution {
	char *path;
	int error;	    /* 0, or why path cannot be reached. ENOENT means it could be created */
	size_t reached;	    /* how much of path exists */
	struct stat status; /* of that much */
	VEC(struct link) links;
};

/* path is absolute. known is a folder without links in its path, which saves looking at it. */
struct resolution resolve_path(const char *path, const char *known);

/* The same, but a name that may_look() turns down is taken for a folder, unseen. */
struct resolution resolve_path_if(const char *path, bool (*may_look)(const void *, const char *),
				  const void *context);

void resolution_clear(struct resolution *resolution);

#define AUTO_RESOLUTION AUTO(resolution_clear)
