/* `--continue`: a new run starts from the project as it is now, with an earlier run's held changes
 * written over it. What was a conflict stays one. */
#pragma once

#include "supervisor/changes/repository.h"

struct takeover {
	struct pending *pending;
	struct changes changes;
	struct held_repositories repositories;
};

/* Locks the run's changes. Fails if the plan would hide or drop one. Clear *ret either way. */
MUST_CHECK int takeover_open(const struct plan *plan, const char *run, struct takeover *ret,
			     struct error *err);

/* Writes them into tree, the new run's view of the project, and amends its baseline. */
MUST_CHECK int takeover_write(const struct takeover *takeover, int tree, struct baseline *baseline,
			      struct error *err);

/* Drops the earlier run's changes, if any, once the folder `lock` with the new ones is on disk. So
 * a run that is killed leaves both. err takes a remark. */
void takeover_finish(struct takeover *takeover, int lock, struct error *err);
void takeover_clear(struct takeover *takeover);
