/* Paths as text. They are absolute and clean unless a function says otherwise. Callers free. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* What follows dir in path, without the slash: "" for dir itself, NULL if path is elsewhere. */
const char *path_below(const char *path, const char *dir);

static inline bool path_within(const char *path, const char *dir)
{
	return path_below(path, dir) != NULL;
}

/* dir/name; just dir if name is empty, just name if it is absolute. */
NEVER_NULL char *path_join(const char *dir, const char *name);

/* The parent of "/" is "/". */
NEVER_NULL char *path_parent(const char *path);

/* Replaces *path, which it frees, by its parent. */
void path_climb(char **path);

/* Takes out doubled slashes, "." and "..", by the text alone. */
NEVER_NULL char *path_simplify(const char *path);

/* The last component, inside path. */
const char *path_name(const char *path);

/* The path with ~ for the home. Not yet escaped. */
NEVER_NULL char *path_abbreviate(const char *path, const char *home);
