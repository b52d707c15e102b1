/* Lists of paths that an apply keeps in its run's folder, each path ending in a NUL. */
#pragma once

#include "supervisor/changes/pending.h"

#define JOURNAL_APPLIED "applied"
#define JOURNAL_DRAFTS "drafts"
#define JOURNAL_HALF_APPLIED "half-applied"

/* The entries are the keys of *ret, which the caller releases. A missing list is an empty one. */
MUST_CHECK int journal_read(const struct pending *pending, const char *name, json_t **ret);

MUST_CHECK int journal_add(const struct pending *pending, const char *name,
			   const struct strings *entries);
MUST_CHECK int journal_remove(const struct pending *pending, const char *name);
