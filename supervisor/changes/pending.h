/* What a `cwd overlay` run wrote, as it waits in STATE_CHANGES. See docs/overlay.md. */
#pragma once

#include "policy/plan/plan.h"
#include "supervisor/changes/baseline.h"

#define PENDING_PROJECT "project"
#define PENDING_UPPER "upper"
#define PENDING_TREE "tree"

struct pending {
	char *folder, *id, *project;
	int lock;	   /* the folder itself */
	int written, host; /* the tops of the two trees */
	bool copied;	   /* written is a whole copy, rather than an upper layer */
	int64_t began_ns;
	struct strings protected;
	struct baseline baseline;
};

/* Makes a run's folder and returns its lock. One that is not for review is cleared away by a later
 * run, should this one be killed. The caller frees *folder. */
MUST_CHECK int pending_create(const char *home, const char *id, bool for_review, char **folder,
			      struct error *err);
MUST_CHECK int pending_describe(int lock, const struct plan *plan, const struct baseline *baseline,
				bool copied, struct error *err);

/* The caller frees *ret: the folder of RUN, or if that is NULL or "last" the newest whose project
 * holds the directory `within`. */
MUST_CHECK int pending_find(const char *run, const char *within, char **ret, struct error *err);

/* Returns the lock, unless the run or an apply is still going. */
MUST_CHECK int pending_lock(const char *folder, struct error *err);

/* Holds the lock until pending_free(). */
MUST_CHECK int pending_open(const char *folder, struct pending **ret, struct error *err);
void pending_free(struct pending *pending);
DEFINE_SLOT(struct pending *, pending_free)

int pending_remove(const char *folder, struct error *err);

/* Whether a folder of an upper layer hides what the host has there. */
bool pending_is_opaque(int upper, const char *path);
