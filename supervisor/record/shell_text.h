/* The TEXT of SHELL -c TEXT. All of it is the sandbox's to choose, and is only ever shown. */
#pragma once

#include "common/base/alloc.h"

/* One of argv's words; NULL unless exe is a shell that was given -c. */
const char *shell_text_find(const char *exe, const struct strings *argv);

/* What the model asked for, if an agent that we know wrapped it; else a copy. The caller frees. */
NEVER_NULL char *shell_text_unwrap(const char *text);
