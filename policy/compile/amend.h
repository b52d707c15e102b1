/* The next plan of a run in progress: the one in force, with some grants added.
 *
 * The run may have changed the files since it began, so a plain second compile could differ
 * anywhere, and in ways that nobody approved. Only what lies at or beneath a granted path is taken
 * from it. Rules keep their numbers, so a verdict means the same under every generation. */
#pragma once

#include "policy/compile/compile.h"

struct amendment {
	/* Shares memory with the plans before it, which must outlive it. */
	struct plan plan;
	const struct plan *before;
	const struct amendment *previous; /* NULL if `before` is the run's first plan */
	struct statements grants;	  /* their rules follow those of `before`, in order */
	struct strings targets;		  /* where each granted path led, in order */

	/* What has to change in the sandbox's file system. */
	struct strings roots;	   /* each gets a new tree: the plan's mounts at and beneath it */
	struct strings kept;	   /* mounts beneath the roots that stay, with all that they hold */
	VEC(struct mount) links;   /* to make, outside the roots */
	struct strings folders;	   /* to create on the host first */
	const struct plan *second; /* the second compile, or NULL if no path is granted */

	struct strings notes; /* for the user; safe to print */

	/* What it owns of the plan, beside the lists of regions and mounts. */
	struct rules rules;
	struct net_policy net;
};

struct amendment_request {
	const struct policy *policy; /* that the run started with */
	const struct plan *first;
	const struct amendment *previous; /* the latest, or NULL */
	const struct arguments *grants;	  /* paths are absolute */
	const char *source;		  /* who grants: "limen grant" */
};

/* Whether a directive can be added to a run in progress. */
bool amendment_takes(enum directive_id id);

/* Looks at the file system and changes nothing. Fails unless every grant would hold. */
MUST_CHECK int plan_amend(const struct amendment_request *request, struct amendment **ret,
			  struct error *err);

/* Takes an amendment of the network back but for its rules, which verdicts may cite from now on.
 * Returns the network policy that it had, which lives as long as the amendment. */
const struct net_policy *amendment_withdraw(struct amendment *amendment);

/* Whether a path belongs to a new tree: it lies in a root, and in nothing that is kept. */
bool amendment_replaces(const struct amendment *amendment, const char *path);

void amendment_free(struct amendment *amendment);
DEFINE_SLOT(struct amendment *, amendment_free)
