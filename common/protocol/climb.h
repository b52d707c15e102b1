#pragma once

#include <stddef.h>

/* Applies a name's leading ".." to the directory that it starts from, which has no links since the
 * kernel spelt it. This works, as it does in the kernel, even if that directory has been removed.
 * Moves *name past them, and returns the length of what is left of base: 0 for the root. */
static inline size_t climb(const char *base, size_t length, const char **name)
{
	for (const char *at = *name; at[0] == '.'; *name = at) {
		size_t dots = at[1] == '.' ? 2 : 1;

		if (at[dots] != '/' || !at[dots + 1] || at[dots + 1] == '/')
			break;
		while (dots == 2 && length > 0 && base[--length] != '/')
			continue;
		at += dots + 1;
	}
	return length;
}
