#pragma once

#include <stdbool.h>

#include "policy/base/alloc.h"

/* Replaces each of values in word by ***. With `cut`, the word may end in the middle of one. */
void blank_out(char *word, const struct strings *values, bool cut);
