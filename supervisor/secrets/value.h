/* A secret's value: from the plan, or from the user's own command. */
#pragma once

#include "policy/plan/plan.h"

/* Runs the command if there is one, and checks that a header can carry the value. The caller frees
 * *ret. No message repeats it. */
MUST_CHECK int secret_value(const struct plan *plan, const struct secret *secret, char **ret,
			    struct error *err);
