/* Sets of paths, kept so that all beneath a folder directly follow it. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* Sorts, and drops repeats. The other functions need this done. */
void path_set_sort(struct strings *set);

bool path_set_has(const struct strings *set, const char *path);

/* Whether a member lies strictly beneath folder. */
bool path_set_has_below(const struct strings *set, const char *folder);

/* The shortest member that is path or a folder above it, or NULL. */
const char *path_set_holder(const struct strings *set, const char *path);

/* Adds the topmost entries beneath a folder of this host that hold no member, sorted. A folder's
 * name ends in a slash. Returns false if the folder cannot be listed. */
bool path_set_find_others(const struct strings *set, const char *folder, struct strings *others);
