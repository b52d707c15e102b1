/* The one path resolver behind mounts, the dry run and `why`. Unlike realpath() it remembers
 * each link that it follows, and still has an answer when the end is missing. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/tree.h"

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

/* path is absolute. survey, from survey_new(), saves looking twice; it may be NULL. */
struct resolution resolve_path(const char *path, struct node *survey);

/* The same, but a name that may_look() turns down is taken for a folder, unseen. */
struct resolution resolve_path_if(const char *path, bool (*may_look)(const void *, const char *),
				  const void *context);

void resolution_clear(struct resolution *resolution);

#define AUTO_RESOLUTION AUTO(resolution_clear)
