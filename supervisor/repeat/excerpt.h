/* The start of an output, kept in a hermetic run's record so that a replay can show which lines
 * differ. It is the `text` of a `stdout` or `output` line; `cut` says that more followed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "supervisor/record/audit.h"

#define EXCERPT_LIMIT (1 << 20)	     /* for stdout, and for all files together */
#define EXCERPT_FILE_LIMIT (1 << 16) /* for one file */

/* Whether, after this access, any output may hold a secret, so that none is to be kept. */
bool excerpt_is_barred_by(const struct plan *plan, const struct access *access);

/* Adds size bytes to line, with each of values blanked out, unless they are not text. */
void excerpt_attach(json_t *line, const char *data, size_t size, bool cut,
		    const struct strings *values);

/* Prints the first lines in which the excerpts of two record lines differ, if both have one. */
void excerpt_compare(const json_t *before, const json_t *after, FILE *out);
