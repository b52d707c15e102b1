/* A draft is a new file, link or folder, complete but under a temporary name beside its place in
 * the project. Writing in place would go through a hard link, and could be cut off half way. */
#pragma once

#include "supervisor/changes/changes.h"

/* A path beside `path` that no run can have foreseen. The caller frees it, and must list it in
 * JOURNAL_DRAFTS before using it. */
char *draft_name(const char *path);

/* replaced is what the draft takes its owner from, or NULL. */
MUST_CHECK int draft_write(const struct pending *pending, const struct change *change,
			   const char *draft, const struct stat *replaced);

/* It is no error if there is none. */
MUST_CHECK int draft_remove(const struct pending *pending, const char *draft);

/* Removes every draft that is listed, and then the list. */
MUST_CHECK int draft_sweep(const struct pending *pending);
