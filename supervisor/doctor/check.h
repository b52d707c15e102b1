/* One thing that limen wants of a machine. It is found out by trying it; settings are read only to
 * explain a failure. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct check {
	const char *name;
	const char *gives; /* shown if it works */
	const char *cost;  /* shown if it does not */
	/* On failure, err holds the cause and the narrowest fix. */
	int (*run)(struct error *err);
};

/* Both lists end in a row without a name. */

/* What every sandbox needs. Each row relies on those before it, and none starts a run of limen. */
extern const struct check essential_checks[];

/* A whole run, with no sensor. */
extern const struct check sandbox_check;

/* What a run can do without. Most rows start a real run, in a throwaway home. */
extern const struct check optional_checks[];

/* After a failed launch: adds the cause and the fix, and returns true, if the machine is at fault.
 */
bool essentials_explain(struct error *err);
