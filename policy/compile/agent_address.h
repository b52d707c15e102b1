#pragma once

#include "policy/compile/compiler.h"

/* HOST:PORT from the URL or host that the user, and no project, has put in a variable; else NULL.
 * The caller frees it. */
char *agent_address(const struct compiler *compiler, const char *variable, bool *secure);
