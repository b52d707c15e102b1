/* The run's net effect on the user's files. A call that would change one waits until we have seen
 * what is there, under every sensor, and at the end each such path is looked at again. */
#pragma once

#include "supervisor/resolve/changing.h"
#include "supervisor/sandbox/feature.h"

struct effect_watch;

/* Borrows run, whose command is about to start. */
NEVER_NULL struct effect_watch *effect_watch_new(struct run_context *run);
void effect_watch_free(struct effect_watch *effect);

/* The worker must be idle. Borrows call until it is idle again. */
void effect_will_change(struct effect_watch *effect, const struct changing_call *call);

/* Notes which command a recorded write or deletion came from. is_nested: it was made in a sandbox
 * inside ours, where the trapped call may have had another name for the file. */
void effect_note(struct effect_watch *effect, const struct access *access, bool is_nested);

/* Once nothing runs inside and the worker is idle: appends the changes to the record. */
void effect_write(struct effect_watch *effect);
