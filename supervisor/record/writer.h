/* Appends lines to a record in sealed batches. See docs/record-format.md. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "common/base/json.h"

struct writer;

/* Borrows fd. */
NEVER_NULL struct writer *writer_new(int fd);

/* Adds a line, and releases the reference. */
void writer_line(struct writer *writer, json_t *line);

/* The same in parts, for the lines that are written a million times, where building a json_t would
 * cost more than all the rest of the audit: text that is already JSON, a number, and bytes as a
 * JSON string. */
void writer_bytes(struct writer *writer, const char *json, size_t size);
void writer_number(struct writer *writer, uint64_t number);
void writer_string(struct writer *writer, const char *bytes);
void writer_escaped(struct writer *writer, const char *bytes); /* without its quotes */

static inline void writer_text(struct writer *writer, const char *json)
{
	writer_bytes(writer, json, strlen(json));
}

size_t writer_pending(const struct writer *writer);

/* Of all that it has been given, written or not. */
uint64_t writer_size(const struct writer *writer);

/* Has a thread seal the batch and write it. Waits only if the batch before is still on its way. */
void writer_send(struct writer *writer);

/* Waits until all that was sent is written. */
void writer_wait(struct writer *writer);

/* Seals and writes on this thread, for when no call can be waiting. Returns 0, or the first -errno
 * that any write has met: after one, nothing more is written. */
int writer_flush(struct writer *writer);

void writer_free(struct writer *writer);
