/* `git status` and `du` ask about every name in a folder, and find it. Where the plan cannot tell
 * those names apart, the first is resolved and judged, and the rest take its verdict. */
#pragma once

#include "supervisor/sense/examine.h"

/* Both are for a probe that has succeeded, and did not follow its last name. */

/* Records it and returns true, if its folder has such a verdict. */
bool probe_recall(const struct call_context *cx);

void probe_remember(const struct call_context *cx, const struct answer *answer);
