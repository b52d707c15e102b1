/* One run: builds the sandbox, watches the command, and completes the record. */
#pragma once

#include "supervisor/run/head_start.h"
#include "supervisor/sandbox/feature.h"

struct run_outcome {
	int status;
	bool noteworthy;     /* as audit_is_noteworthy() */
	struct error advice; /* for a user who has not asked for quiet */
};

/* Returns 0 if the command was started, whatever became of it. err may then hold a remark.
 * An ordinary run has the policy that plan came from, and no replay; a replay has no policy.
 * early may be NULL. */
MUST_CHECK int run_plan(const struct plan *plan, const struct policy *policy,
			const struct new_record *record, const struct replay_setup *replay,
			struct head_start *early, struct run_outcome *ret, struct error *err);
