/* Errors travel up as -errno with a message (object, cause, fix) and are printed once. */
#pragma once

#include "common/base/cleanup.h"

/* One line for each failure, without a final newline. Safe to print: see text_escape(). */
struct error {
	char text[8192];
};

/* Adds a line to err. A non-zero errnum is appended as ": No such file or directory". */
PRINTF(3, 4) void error_add(struct error *err, int errnum, const char *format, ...);

/* Adds a line and yields -code. */
#define fail(err, code, ...) (error_add(err, 0, __VA_ARGS__), -(code))

/* Adds a line that ends in errnum's description, and yields -errnum. */
#define fail_errno(err, errnum, ...)                                                               \
	({                                                                                         \
		int errnum_ = (errnum);                                                            \
		error_add(err, errnum_, __VA_ARGS__);                                              \
		errnum_ > 0 ? -errnum_ : -EIO;                                                     \
	})
