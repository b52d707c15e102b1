/* The shim's table of rules: see common/protocol/hints.h. Pure. */
#pragma once

#include "policy/plan/plan.h"

/* The caller frees the result, which has *size bytes. live says that the run takes grants. */
NEVER_NULL char *hints_build(const struct plan *plan, bool live, size_t *size);
