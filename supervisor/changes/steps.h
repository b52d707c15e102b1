/* Which changes of one apply may go ahead. Nothing records what a run renamed: a move shows as a
 * write in one place, and a deletion or a write in another. So when a change stays behind, so does
 * each one that needs it, or that would take from the project what may have moved there. */
#pragma once

#include "supervisor/changes/changes.h"

struct step {
	struct change *change;
	struct step *parent; /* its folder's, if that too is deleted, or too is written */
	struct step *twin;   /* the other half, where a file becomes a folder or the reverse */
	size_t children;     /* how many have it as their parent */
	struct stat found;   /* what the host had there; its mode is 0 if nothing */
	char *draft;
	bool stopped;
	size_t lines, lines_lost, lines_waiting; /* of a sample of what the host has there */
};

struct steps {
	struct step *items; /* one for each change of the round, in their order */
	size_t count;
	const struct pending *pending;
	VEC(struct step *) unsettled;
	struct line *lines;
	bool settled_before, sampled, deletions_stopped, rewrites_stopped;
};

/* Borrows both. Those that are not wanted, or can never land, start out stopped. */
void steps_init(struct steps *steps, const struct pending *pending, struct changes *changes,
		int round);
void steps_clear(struct steps *steps);

/* error is an errno value for the change to keep, or 0. */
void steps_stop(struct steps *steps, struct step *step, int error);

/* Stops whatever must wait for those stopped so far. `found` must be filled in by now. */
void steps_settle(struct steps *steps);

static inline bool step_is_due(const struct step *step)
{
	return !step->stopped && step->change->state != CHANGE_DONE;
}
