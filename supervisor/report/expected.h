/* The file that `limen baseline` writes and people edit (docs/ci.md): the deeds to be expected. */
#pragma once

#include "supervisor/report/deed.h"

struct expected {
	struct deed *lines;
	VEC(const struct deed *) patterns; /* those with a star */
};

/* Reports every bad line that it can. The caller calls expected_clear() either way. */
MUST_CHECK int expected_parse(const char *name, const char *text, struct expected *expected,
			      struct error *err);
void expected_clear(struct expected *expected);

bool expected_covers(const struct expected *expected, const struct deed *deed);

/* Leaves out the deeds that others imply. */
void expected_shorten(struct deed **deeds);

void expected_write(const struct deed *deeds, FILE *out);
