/* Splits a file into lines, without trusting it to be text or to have stopped growing. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

#define LINE_LIMIT_MIB 64

struct lines {
	int fd;
	size_t number; /* of the last line returned, from 1 */
	char *buffer;
	size_t start, end, capacity;
};

/* Borrowed until the next call. */
struct line {
	const char *text;
	size_t length; /* with the newline */
};

/* On 0 the caller calls lines_close(), which may be repeated. */
MUST_CHECK int lines_open(struct lines *lines, const char *path, struct error *err);
void lines_close(struct lines *lines);

/* 1 with a whole line. 0 at the end of the file for now, with what follows the last newline.
 * Else -errno: -EFBIG for a line past the limit. */
MUST_CHECK int lines_next(struct lines *lines, struct line *ret);

bool line_starts_with(const struct line *line, const char *prefix);
void line_skip_byte_order_mark(struct line *line);
