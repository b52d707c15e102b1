/* The repository that a folder belongs to, worked out from its files. git is never run, since a
 * repository can make it run anything. A pointer counts only if its target points back. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* Paths have their links resolved. */
struct git_repository {
	char *top;    /* the checkout; NULL if there is no repository */
	char *folder; /* its git folder: HEAD and the index. NULL if top/.git leads to none */
	char *common; /* objects, refs, config and hooks; differs from folder in a linked worktree
		       */
	bool trusted; /* folder is top/.git, or points back at top */
};

/* Looks upwards from start, but not in the home itself or in a folder that anyone can write. */
struct git_repository git_repository_find(const char *start, const char *home);
void git_repository_clear(struct git_repository *repository);

/* Appends a trusted repository's checkouts: the main one, or failing that its own, comes first. */
void git_list_checkouts(const struct git_repository *repository, struct strings *checkouts);

/* The main checkout that checkout/.git names, by that file's text alone; else NULL. A run can break
 * the way back, so this is for limits, which must hold even then. The caller frees. */
char *git_named_main_checkout(const char *checkout);

/* The checkout that a linked worktree's git folder belongs to, or NULL. The caller frees. */
char *git_worktree_checkout(const char *folder);

/* COMMON, if folder is COMMON/worktrees/NAME and says so itself; else NULL. The caller frees. */
char *git_worktree_common(const char *folder);

/* Appends the folders in folder/name, leaving out links. */
void git_list_folders(const char *folder, const char *name, struct strings *paths);
