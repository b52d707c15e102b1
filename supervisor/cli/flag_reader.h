/* The one reader of command lines: --name, --name VALUE, --name=VALUE, -n VALUE and -nVALUE. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"
#include "common/base/error.h"

struct flag {
	const char *name;
	char letter;	     /* or 0 */
	const char *operand; /* NULL for a switch, whose value becomes its name */
	const char **value;  /* where it goes; NULL if the caller takes it from flag_read() */
	const char *help;
};

struct flag_reader {
	VEC(struct flag) flags;
	char **words;	    /* those that are left, up to a NULL */
	const char *advice; /* for an unknown option that resembles none */
	/* As getopt does, take a unique start of a name, switches run together, and any word as a
	 * value. A run does not: there a slip could change what the sandbox may do. */
	bool lenient;
	size_t letters_read;
};

/* Adds rows, up to one without a name. Accepts NULL. */
void flag_reader_add(struct flag_reader *reader, const struct flag *rows);
void flag_reader_clear(struct flag_reader *reader);

bool flag_is_next(const struct flag_reader *reader);

/* Reads the option that is next, and moves past it even if it is wrong. Returns its index in
 * reader->flags, or -EINVAL. *value points into the words. */
int flag_read(struct flag_reader *reader, const char **value, struct error *err);
