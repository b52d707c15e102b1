/* A project inside another, or a linked worktree, keeps the limits of the one it belongs to. */
#pragma once

#include "policy/language/layers.h"

/* Appends a layer for each outer project's config, with only the lines that take something away.
 * Call it before the run's own modules are expanded. */
MUST_CHECK int outer_add_limits(struct layers *layers, struct policy *policy, struct error *err);
