/* PATH: where the sandbox will look for programs, and what it will miss there. Callers free. */
#pragma once

#include "policy/compile/compiler.h"

/* The absolute folders in it. The caller clears the list. */
struct strings search_path_split(const char *search_path);

/* The sandbox's PATH, without limen's own folders. Needs the claims to be ranked. */
NEVER_NULL char *search_path_choose(const struct compiler *compiler);

/* The executable file of the host that a shell in cwd would run for name, or NULL. */
char *search_program(const char *search_path, const char *name, const char *cwd);
