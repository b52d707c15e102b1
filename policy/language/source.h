/* Where a rule was written. */
#pragma once

#include "common/base/alloc.h"

enum source_kind {
	SOURCE_FILE,
	SOURCE_MODULE,	/* one that ships with limen */
	SOURCE_PROFILE, /* also for the defaults, and for what limen adds by itself */
	SOURCE_COMMAND_LINE,
	SOURCE_KIND_COUNT,
};

extern const char *const source_kind_names[SOURCE_KIND_COUNT];

struct source {
	enum source_kind kind;
	char *name;    /* of the file, module, profile or granting subcommand; else empty */
	unsigned line; /* in a file; 0 if unknown */
	char *text;    /* for people only: "FILE:LINE", "module NAME" and so on */
};

/* Copies name, which may be NULL. */
struct source source_make(enum source_kind kind, const char *name, unsigned line);
void source_clear(struct source *source);

static inline struct source source_copy(const struct source *source)
{
	return source_make(source->kind, source->name, source->line);
}
