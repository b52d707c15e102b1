/* The shim's table of rules: see shim/hints.h. Pure. */
#pragma once

#include "policy/plan.h"

/* The caller frees the result, which has *size bytes. */
NEVER_NULL char *hints_build(const struct plan *plan, size_t *size);
