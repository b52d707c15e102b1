/* Appends lines to a record in sealed batches. See docs/record-format.md. */
#pragma once

#include <stdbool.h>

#include "policy/base/json.h"

struct writer;

/* Borrows fd. */
NEVER_NULL struct writer *writer_new(int fd);

/* Adds a line, and releases the reference. */
void writer_line(struct writer *writer, json_t *line);

/* The same in parts, for the one line that is written a million times: text that is already
 * JSON, and bytes as a JSON string. */
PRINTF(2, 3) void writer_printf(struct writer *writer, const char *format, ...);
void writer_string(struct writer *writer, const char *bytes);

size_t writer_pending(const struct writer *writer);

/* Seals the batch and writes it. Returns 0, or the first -errno that any write has met: after
 * one, nothing more is written. */
int writer_flush(struct writer *writer);

void writer_free(struct writer *writer);
