/* Deleting stored records: on request, and once `keep-records` has passed. */
#pragma once

#include "policy/plan/plan.h"

enum prune_result {
	PRUNE_NOT_DUE, /* too young, or still being written */
	PRUNE_HELD,    /* its changes await review */
	PRUNE_REMOVED,
};

/* Deletes the stored file at path if its run began age_ms ago or more. Returns an enum
 * prune_result or -errno. */
MUST_CHECK int retention_prune(const char *path, uint64_t age_ms, struct error *err);

/* At most once a day, deletes the stored records that have outlived both the plan's `keep-records`
 * and the one they were made under. Those from before there was such a setting stay. */
void retention_sweep(const struct plan *plan);
