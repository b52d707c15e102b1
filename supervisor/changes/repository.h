/* The git repositories among held changes. Their own files make sense only together, so they are
 * told apart from the rest here, and reconcile.h decides what becomes of them. */
#pragma once

#include "supervisor/changes/changes.h"
#include "supervisor/changes/commits.h"

struct held_repository {
	char *folder;		    /* the git folder, below the project */
	json_t *base, *ours, *host; /* its git_state: as the run began, as it ended, and now */
	VEC(struct change *) own;   /* objects, refs, the index and the like */
	int round;		    /* of those that are not objects */
};

struct held_repositories {
	struct held_repository *items;
	size_t count, capacity;
};

/* Those that the run changed; they borrow from changes. Marks git's own changes as such, and gives
 * each its round: objects land with the files, and the rest in a round for each repository. */
void held_repositories_find(const struct pending *pending, struct changes *changes,
			    struct held_repositories *ret);
void held_repositories_clear(struct held_repositories *all);

/* Stores where each repository of the baseline stands. Those in `carried` keep their old base. */
MUST_CHECK int held_repositories_note(int lock, int top, const struct baseline *baseline,
				      const struct held_repositories *carried);

struct git_objects held_repository_objects(const struct pending *pending,
					   const struct held_repository *repository);

/* The path of its checkout below the project, or NULL. The caller frees. */
char *held_repository_checkout(const struct pending *pending,
			       const struct held_repository *repository);
