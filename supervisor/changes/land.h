/* Puts changes into the project, the new before the old goes. No link is followed. */
#pragma once

#include "supervisor/changes/changes.h"

struct landing_order {
	int round;
	bool force;
	/* If there is one, no file lands unless all could be drafted and this then returns 0. */
	int (*gate)(void *context);
	void *context;
};

/* Lands those of a round that are wanted, and waits until they are on disk. Each ends as
 * CHANGE_DONE, or with its state, error or waits_for saying why not, even if the whole fails.
 * Unless forced, a file that is not as the run found it is a conflict. Signals that would end limen
 * are put off until the project is in order. */
MUST_CHECK int land_changes(const struct pending *pending, struct changes *changes,
			    const struct landing_order *order, struct error *err);

/* Whether an apply stopped among the steps that overwrite. The project may then lack something
 * that it had, and that the run only moved. */
bool land_is_half_done(const struct pending *pending);
