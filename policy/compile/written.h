/* The folders that runs could write. A run can make its project look like an environment, for a
 * link in another project to lead there. So each leaves a mark in limen's state. */
#pragma once

#include "policy/compile/compiler.h"

/* Adds the marks that are missing to the folders that this run creates. */
void written_note(struct compiler *compiler);

/* The mark that this plan would leave for a resolved folder, or NULL. */
const char *written_mark_of(const struct plan *plan, const char *folder);

/* Whether an earlier run could write at this resolved path. */
bool written_earlier(const struct compiler *compiler, const char *path);
