/* A replay in another checkout also offers the project under its recorded path. */
#pragma once

#include "policy/plan.h"

/* Makes path a link to the project and starts $PWD with it, which is where shells and compilers
 * take the directory's name from. Does nothing unless the place is free and the sandbox's own. */
void alias_project(struct plan *plan, const char *path);
