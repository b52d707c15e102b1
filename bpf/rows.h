#pragma once

#include "bpf/state.h"

/* Files each row of common/protocol/calls.h under its system call numbers. */
void rows_fill(struct state *state);
