/* Quotes, escapes, ~ and $NAME. Nothing is executed. An unset variable gives -ENOENT. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/error.h"

/* Reads the rest of a line as one operand, which the caller frees. *length, if asked for, is how
 * much of text comes before the comment and trailing blanks. */
MUST_CHECK int words_operand(const char *text, const char *home, char **ret, size_t *length,
			     struct error *err);

/* Splits the rest of a line as a shell would, and appends the words. */
MUST_CHECK int words_split(const char *text, const char *home, struct strings *words,
			   size_t *length, struct error *err);

/* A command-line value, in which only a leading ~ is left to expand: shells miss --ro=~/x. */
NEVER_NULL char *words_expand_home(const char *text, const char *home);
