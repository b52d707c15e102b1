/* A statement is one use of a directive, with where it came from. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "policy/language/directive.h"
#include "policy/language/source.h"

enum {
	POLICY_FILE_LIMIT = 1 << 20,
	POLICY_RULE_LIMIT = 10000,
};

enum origin {
	ORIGIN_DEFAULT,
	ORIGIN_SHIPPED_MODULE,
	ORIGIN_USER_MODULE,
	ORIGIN_FILE,
	ORIGIN_COMMAND_LINE,
};

/* Settles a tie within one layer, in rising order. */
enum strength {
	STRENGTH_BUNDLE_PROFILE,
	STRENGTH_PROFILE,
	STRENGTH_BUNDLE, /* --hermetic */
	STRENGTH_EXPLICIT,
	STRENGTH_GLOB,
};

/* How a sandbox-exec rule differs from the directive that stands for it. */
enum manner {
	MANNER_PLAIN,
	MANNER_ALLOW,	      /* takes nothing away, and lifts earlier denials beneath it */
	MANNER_ALLOW_LITERAL, /* the same for a file; a folder is there without its files */
	MANNER_DENY,	      /* grants nothing */
};

struct statement {
	enum directive_id id;
	char *operand;	      /* expanded; a path is absolute, but its links are not resolved */
	int64_t value;	      /* a choice, port, duration, time or number */
	struct strings words; /* of `command` */
	char *written;	      /* the operand before expansion */
	struct source source;
	enum origin origin;
	enum strength strength;
	enum manner manner;
	bool untrusted; /* from the project, so it may need approval */
	bool appended;	/* its layer comes after the command line's */
	bool outer;	/* a limit from a project that holds this one */
	unsigned layer;
};

struct statements {
	struct statement *items;
	size_t count, capacity;
};

/* What the statements of one source have in common. Borrows its strings. */
struct reader {
	enum source_kind kind;
	const char *name;
	const char *home;
	const char *base; /* where relative paths start */
	enum origin origin;
	enum strength strength;
	bool untrusted;
};

/* FILE:LINE, or just the name of a source that ships with limen. */
NEVER_NULL char *reader_source(const struct reader *reader, unsigned line);

/* Checks an operand and appends its statement. Errors start with the source. */
MUST_CHECK int statements_add(struct statements *list, const struct reader *reader, unsigned line,
			      enum directive_id id, const char *operand, const char *written,
			      struct error *err);

/* Moves every statement of from to the end of list. */
void statements_take(struct statements *list, struct statements *from);
void statements_clear(struct statements *list);

/* The line as people see it, with *** for a variable's value. The caller frees it. */
NEVER_NULL char *statement_text(const struct statement *statement);

/* For a path that does not exist: the habit from shells or Windows that may be why, or NULL. */
const char *statement_path_advice(const struct statement *statement);

static inline bool statement_is_none(const struct statement *statement)
{
	return strcmp(statement->operand, "none") == 0;
}

static inline bool statement_in_module(const struct statement *statement)
{
	return statement->origin == ORIGIN_SHIPPED_MODULE ||
	       statement->origin == ORIGIN_USER_MODULE;
}

/* Whether it only takes away. before is what decides the same setting so far, if anything does. */
bool statement_is_stricter(const struct statement *statement, const struct statement *before);

/* Reports that two statements of one layer contradict each other. */
int statement_conflict(const struct statement *a, const struct statement *b, struct error *err);
