#pragma once

#include "policy/plan/plan.h"

/* Says on stderr what the plan withholds that the user is likely to miss. Each line is said once
 * for a project and an agent, and again when its words change. */
void announce_withheld(const struct plan *plan);
