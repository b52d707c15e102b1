/* Keeping a live grant for later runs. */
#pragma once

#include "common/base/error.h"
#include "common/base/json.h"
#include "policy/language/policy.h"

#define SAVED_FILE PROJECT_FOLDER "/config"

/* Adds a line to the project's config for each {name, operand}, and approves those lines and no
 * others. `granted` is the run's reply. A failure leaves the file as it was. */
MUST_CHECK int save_grants(const char *project, const json_t *grants, const json_t *granted,
			   struct error *err);
