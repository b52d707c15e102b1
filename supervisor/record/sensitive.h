/* Files that a run may read, but whose reader the user would want to know. */
#pragma once

#include "policy/plan/plan.h"

/* What the file holds, going by its name alone: a constant, or NULL. */
const char *sensitive_by_name(const char *path);

/* The same, or else what the plan's catalogue says; that lives as long as the plan. An agent's own
 * login is news only if one of its commands reads it. */
const char *sensitive_in_plan(const struct plan *plan, const struct region *region,
			      const char *path, bool by_command);
