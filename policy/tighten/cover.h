/* Chooses few grants that cover the paths a job needs and expose as little else as they can. It
 * lists folders of this host to learn what else there is. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* What one rule of the old policy gave access to. No new grant reaches beyond root. */
struct area {
	char *root;
	bool named; /* the rule was a grant of root, not `host read` or `home read` */
	bool write;
	struct strings needs;  /* each is needed with everything beneath it */
	struct strings grants; /* the result */
};

/* Whether a folder is where unrelated things meet, such as /etc, the home or ~/.config. */
bool cover_is_crossroads(const char *folder, const char *home);

/* Whether a folder may be granted whole. */
bool cover_may_grant(const struct area *area, const char *folder, const char *home);

/* Fills in the grants of the areas that are for writing, or of those that are not. A folder stands
 * for the needs in it if it holds nothing else, or if more than budget lines are needed otherwise.
 */
void cover_choose(struct area *areas, size_t count, bool write, const char *home, size_t budget);
