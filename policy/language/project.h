/* Which folder is the project. */
#pragma once

#include "policy/language/policy.h"

/* Sets the policy's home, cwd and project. workdir is the option's value, or NULL. */
MUST_CHECK int project_locate(struct policy *policy, const char *workdir, struct error *err);
