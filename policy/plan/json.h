/* The pieces that both JSON forms of a plan share. New references. */
#pragma once

#include "policy/plan/plan.h"

NEVER_NULL json_t *plan_region_to_json(const struct region *region);
NEVER_NULL json_t *plan_network_to_json(const struct plan *plan);
