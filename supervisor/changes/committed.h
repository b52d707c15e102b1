/* Which held changes to a checkout belong to a commit. */
#pragma once

#include "supervisor/changes/repository.h"

struct committed_change {
	struct change *change;
	bool wholly; /* the commit holds all of it, so nothing is lost if only the commit lands */
};

struct committed {
	struct committed_change *items;
	size_t count, capacity;
};

/* Those at paths where the commit `to` differs from `from`, which may be empty, and their folders.
 * If git cannot tell, every change in the checkout may belong, but none wholly. The caller frees
 * items. */
struct committed committed_find(const struct pending *pending,
				const struct held_repository *repository, struct changes *changes,
				const char *from, const char *to);
