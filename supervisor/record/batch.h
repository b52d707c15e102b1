/* The `allowed` line of a record, which holds many accesses in few bytes. docs/record-format.md has
 * the encoding. */
#pragma once

#include <limits.h>

#include "policy/plan/access.h"
#include "supervisor/record/writer.h"

#define RECORD_LIMIT_MIB 512 /* with every name written out */
#define BATCH_OPENING "{\"type\":\"allowed\","

/* What `tighten` needs to know about a path beyond the operation. */
enum access_trait {
	TRAIT_CREATED = 1 << 0,
	TRAIT_DIRECTORY = 1 << 1,
	TRAIT_LINK = 1 << 2,
	TRAIT_ALIASED = 1 << 3, /* the source of a hard link; never in a batch */
};

struct batch_item {
	uint64_t id, ms;
	uint32_t program;
	/* NULL if the access is an earlier one, which this program's command has now made too. Then
	 * the rest is not set. */
	const char *target;
	enum op op;
	unsigned rule, traits;
};

/* The line that is being written. Zeroed, there is none. */
struct batch {
	struct batch_item last;
	uint64_t items, accesses, counts;
	uint64_t spared; /* the bytes that all lines so far have saved by sharing folders */
	size_t length;
	char target[PATH_MAX];
};

/* Whether a batch can hold such an access. */
bool batch_takes(enum op op, const char *target);

void batch_add(struct batch *batch, struct writer *writer, const struct batch_item *item);

/* Adds to a `counts` line: an access that was in a batch has happened so often in all. */
void batch_count(struct batch *batch, struct writer *writer, uint64_t id, uint64_t count);

/* Ends the line, if one is open. It must come before anything else is written or sent. */
void batch_close(struct batch *batch, struct writer *writer);

/* Gives take each item of a line, borrowed. Stops, and returns false, where the line is damaged or
 * take refuses. */
bool batch_read(const json_t *line, bool (*take)(void *context, const struct batch_item *item),
		void *context);
