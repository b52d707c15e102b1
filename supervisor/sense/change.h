/* For whoever changes a sandbox in mid-run. */
#pragma once

#include "supervisor/sense/sense.h"

/* Judges every call that has been made so far, by the plan in force. */
void sense_catch_up(struct sense *sense);

/* Forgets what it knew of the files at and beneath path. */
void sense_remounted(struct sense *sense, const char *path);

/* Takes the listener of a further job, and serves it for as long as anything is under its filter.
 */
void sense_add_listener(struct sense *sense, int listener);
