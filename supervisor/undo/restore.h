/* Puts paths back as a journal has them. What to do is worked out afresh from what is there, so an
 * undo that was interrupted simply finds less. */
#pragma once

#include "common/base/alloc.h"
#include "supervisor/undo/journal.h"

enum reversal_state {
	REVERSAL_DUE,
	REVERSAL_CHANGED_SINCE,
	REVERSAL_NOT_KEPT,
	REVERSAL_GIT_NEEDS_IT, /* an object that later commits may build on */
	REVERSAL_GIT_IN_USE,   /* part of a repository that others have changed too */
	REVERSAL_FAILED,
	REVERSAL_DONE,
};

struct reversal {
	struct journal_entry *entry;
	struct file_state now;
	enum reversal_state state;
	int error;
};

struct reversals {
	struct reversal *items;
	size_t count, capacity;
};

/* Those of the paths at or below `named`, or of all if it is empty, that are not as they were, by
 * name. With force, a later change is no obstacle. The caller frees items. */
struct reversals reversals_find(const struct journal *journal, const struct strings *named,
				bool force);

/* Carries out those that are due, keeping in `back` what they replace, and closes the folders. */
void reversals_apply(struct journal *journal, struct reversals *reversals, struct journal *back);
