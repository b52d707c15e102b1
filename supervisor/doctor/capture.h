/* Runs a program to its end, and keeps what it printed. */
#pragma once

#include "common/base/error.h"

struct capture {
	int status; /* as a shell would give it */
	char text[4096];
};

/* Searches PATH for argv[0]. Returns -errno if it could not be started. */
MUST_CHECK int capture_run(const char *const *argv, char *const *variables, struct capture *ret);

/* Adds each line that was printed to err, without limen's own prefix, and yields -ECHILD. */
int capture_quote(struct capture *capture, struct error *err);
