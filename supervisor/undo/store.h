/* The journals in STATE_UNDO: which one is meant, and how long each stays. */
#pragma once

#include "supervisor/undo/journal.h"

/* Opens the journal of run, an id or the start of one. If that is NULL or "last", it is the newest
 * run's whose project holds the folder `within`. -ENODATA if there is none. */
MUST_CHECK int undo_store_open(const char *run, const char *within, struct journal **ret,
			       struct error *err);

/* The id of the same project's run before this one, which the caller frees; or NULL. */
char *undo_store_earlier(const struct journal *journal);

/* Removes the oldest journals beyond the limits. */
void undo_store_prune(const char *home);
