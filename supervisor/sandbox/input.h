/* A file on standard input lies on the host's own mount, so through /dev/stdin the command could
 * open it again for writing. It gets the same file on a read-only mount instead. */
#pragma once

#include "policy/plan/plan.h"

#define INSIDE_INPUT INSIDE_DIR "/stdin"

/* The file to mount at INSIDE_INPUT, which the caller frees; NULL if none is needed. */
MUST_CHECK int input_find(const struct plan *plan, char **ret, struct error *err);

/* Opens that mount, at standard input's position. Returns the descriptor or -errno. */
MUST_CHECK int input_open(int root_fd, struct error *err);

/* Moves standard input on as far as the command has read, and closes fd. Accepts -1. */
void input_close(int fd);
