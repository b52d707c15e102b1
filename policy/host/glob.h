/* Globs, matched one path component at a time. `*` matches a leading dot too, and `**` any
 * number of folders. A name that is spelled like the pattern, such as [id], always matches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/alloc.h"

enum {
	GLOB_PART_LIMIT = 63,
};

struct glob {
	struct strings parts;
	uint64_t deep, wild; /* a bit for each part that is **, or has a wildcard */
};

/* Where the first component with a wildcard starts, or NULL. */
const char *glob_find_wildcard(const char *path);

/* pattern is relative. An empty one matches just the folder it starts from. */
struct glob glob_compile(const char *pattern);
void glob_clear(struct glob *glob);

/* The length of the longest run of whole components at the start of path that matches, or -1. */
ssize_t glob_match(const struct glob *glob, const char *path);

/* Whether path is a folder that the glob names on the way to a match, other than through a **. */
bool glob_passes(const struct glob *glob, const char *path);

struct glob_search {
	struct glob glob;
	char *base; /* resolved */
	const void *owner;
	bool started;
	struct strings matches;
	struct strings unreadable; /* folders that may hold more */
};

/* Fills in the matches. No folder is read twice for searches that overlap. */
void glob_walk(struct glob_search *searches, size_t count);
void glob_search_clear(struct glob_search *search);
