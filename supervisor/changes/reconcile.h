/* How a run's work in a repository joins what the host has done there meanwhile. No ref that the
 * host has moved is ever overwritten, and HEAD, the index and the committed files land together or
 * not at all. See "Commits" in docs/overlay.md. */
#pragma once

#include "supervisor/changes/committed.h"

enum reconciling {
	RECONCILE_FILES, /* the host has done nothing, so the run's files replace its own */
	RECONCILE_REFS,	 /* each ref that the run moved is written, if need be under a new name */
	RECONCILE_STUCK,
};

struct reconciliation {
	const struct pending *pending;
	struct held_repository *repository;
	enum reconciling how;
	const char *obstacle;	    /* why the run's checkout does not become the host's; or NULL */
	json_t *base, *ours, *host; /* the refs of the repository's three states */
	json_t *targets;	    /* from each ref that lands by itself to its name on the host */
	struct committed committed;
	bool stash_extends; /* the run's list of stashes is the host's, and more */
	bool stash_apart; /* the two lists differ otherwise, so the run's entries become branches */
	bool wanted, landed;
};

/* Decides, and sets the rounds of the changes to suit. Touches nothing. With force, the host's
 * uncommitted edits are no obstacle. Borrows all three. */
struct reconciliation reconcile(const struct pending *pending, struct held_repository *repository,
				struct changes *changes, bool force);
void reconciliation_clear(struct reconciliation *one);

/* Once `wanted` is set on what the user chose: to choose a part of the commits is to choose all. */
MUST_CHECK int reconciliation_prepare(struct reconciliation *one, struct error *err);

/* After ROUND_FILES. Does nothing unless all that the commits need has landed. */
MUST_CHECK int reconciliation_land(struct reconciliation *one, struct changes *changes,
				   struct error *err);
