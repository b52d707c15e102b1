/* Copies a tool's settings file with only the entries that a judge lets through. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

struct settings_judge {
	/* key is dotted, and value as written, without comments. Returns the value to write, which
	 * the filter frees, or NULL to leave the entry out. */
	char *(*decide)(void *context, const char *key, const char *value);
	void *context;
	/* Whether a word alone on a line is a key. Any other may be a stray secret. May be NULL. */
	bool (*knows)(void *context, const char *key);
};

/* format is one of catalogue/settings. The caller frees the result. *odd_line is the first line
 * that was not understood, and so left out; or 0. Pure and linear. */
NEVER_NULL char *settings_filter(const char *format, const char *text, struct settings_judge judge,
				 unsigned *odd_line);
