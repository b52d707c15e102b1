/* What happened to a repository, in git's own terms: "1 commit on main: subject". */
#pragma once

#include "supervisor/changes/git_objects.h"
#include "supervisor/changes/git_state.h"

struct ref_move {
	char *ref;	       /* its full name; HEAD if that is detached or names another branch */
	char *old, *new;       /* ids, or for HEAD the branches; empty where there was none */
	size_t added, dropped; /* commits; both 0 if git could not tell */
	char *subject;	       /* of the newest added commit, or NULL */
	char *text;	       /* all that as a line for people, not yet escaped */
};

struct ref_moves {
	struct ref_move *items;
	size_t count, capacity;
};

/* Appends the differences between two results of git_state_read(), HEAD last. What follows a
 * remote is left out. It starts git, confined, only for the first few branches that have moved.
 * git changes a ref by renaming a lock file, so `before` can be read as late as that. */
void ref_moves_find(struct git_objects objects, const json_t *before, const json_t *after,
		    struct ref_moves *moves);
void ref_moves_clear(struct ref_moves *moves);

/* "main" for refs/heads/main, and so on; inside ref. */
const char *ref_short_name(const char *ref);
