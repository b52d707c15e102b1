/* `git status` and `du` ask about every name in a folder, and find it. Where the plan cannot tell
 * those names apart, the first is resolved and judged, and the rest take its verdict. */
#pragma once

#include "supervisor/sense/examine.h"

/* Zeroed, it knows no folder. */
struct probed_folder {
	const struct plan *plan;
	struct judgement judgement;
	size_t length;
	char path[PATH_MAX];
};

/* Both are for a probe that has succeeded, and did not follow its last name. */

/* Records it and returns true, if it is in the folder. */
bool probe_recall(const struct call_context *cx);

void probe_remember(const struct call_context *cx, const struct answer *answer);
