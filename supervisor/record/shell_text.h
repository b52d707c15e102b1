/* The TEXT of SHELL -c TEXT. All of it is the sandbox's to choose, and is only ever shown. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* One of argv's words; NULL unless exe is a shell that was given -c. */
const char *shell_text_find(const char *exe, const struct strings *argv);

/* In both, agent is the run's: one agent's model cannot pass its text off as another's wrapping. */

/* Whether it only prepares for the shell that runs the real text. */
bool shell_text_is_prelude(const char *text, const char *agent);

/* What the model asked for, if an agent that we know wrapped it; else a copy. The caller frees. */
NEVER_NULL char *shell_text_unwrap(const char *text, const char *agent, bool is_cut);
