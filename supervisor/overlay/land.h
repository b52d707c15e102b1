/* Puts one change into the project. */
#pragma once

#include "supervisor/overlay/changes.h"

/* Waits until what the run wrote is on disk. It then outlives a power failure, so the files that
 * land need no flush of their own. */
MUST_CHECK int land_prepare(const struct pending *pending);

/* Each file appears whole or not at all, and no link is followed. Unless forced, a file that is not
 * as the run found it gives -ESTALE. Sets the state to CHANGE_DONE on success. */
MUST_CHECK int land_change(const struct pending *pending, struct change *change, bool force);

/* Waits until what has landed is on disk, since the only other copy is about to go. */
MUST_CHECK int land_settle(const struct pending *pending);
