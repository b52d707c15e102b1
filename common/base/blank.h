#pragma once

#include <stdbool.h>
#include <string.h>

#include "common/base/alloc.h"

#define BLANK_MARK "***"

/* Shorter values, such as "1" or "true", are no secrets and would match everywhere. */
#define BLANK_SHORTEST 6

/* Replaces each of values in word by the mark, in any case, since host names lose theirs. With
 * `cut`, the word may end in the middle of one. */
void blank_out(char *word, const struct strings *values, bool cut);

/* Whether something may have been left out of word, so that it is not the name of anything. */
static inline bool is_blanked(const char *word)
{
	return strstr(word, BLANK_MARK) != NULL;
}
