/* A deed is one line of a baseline: who did what, in words that stay the same on another machine.
 * Its words are escaped as they stand in the file, so they are safe to print and need no decoding.
 */
#pragma once

#include "common/base/table.h"
#include "supervisor/report/report.h"

/* In the order of the file. */
enum verb {
	VERB_REACHES,
	VERB_LOOKS_UP,
	VERB_LISTENS_ON,
	VERB_READS_SECRET,
	VERB_WRITES_HOOK,
	VERB_WRITES,
	VERB_WRITES_AND_RUNS,
	VERB_COMPILES_AND_RUNS,
	VERB_RUNS,
	VERB_TRIES_TO_REACH,
	VERB_TRIES_TO_READ,
	VERB_TRIES_TO_WRITE,
	VERB_TRIES_TO_RUN,
	VERB_COUNT,
};

extern const char *const verb_names[VERB_COUNT];

struct deed {
	UT_hash_handle hh;
	char *line;    /* "package esbuild runs node" */
	char *package; /* empty for the job itself; "a>b" for a script of b below one of a */
	enum verb verb;
	const char *target; /* inside line; * stands for any text */

	/* Only for what a run did: */
	enum level level;
	const char *reason;		      /* raw, or NULL */
	const struct record_command *command; /* the first that did it, or NULL */
	command_id number;		      /* that command's, in the report */
	VEC(size_t) rows;		      /* of the report */
};

/* Finds or adds it. *table starts as NULL. */
struct deed *deeds_add(struct deed **table, const char *package, enum verb verb,
		       const char *target);
const struct deed *deeds_find(const struct deed *table, const char *package, enum verb verb,
			      const char *target);
void deeds_remove(struct deed **table, struct deed *deed);
void deeds_sort(struct deed **table);
void deeds_clear(struct deed **table);

#define DEEDS_EACH(deed, table)                                                                    \
	for (__typeof__ (&*(table))(deed) = (table); (deed); (deed) = (deed)->hh.next)

/* Escapes, as \x2a, whatever would not stay text in a line. The caller frees. */
NEVER_NULL char *deed_escape(const char *text, const char *special);

/* The same for text from the file, whose escapes stay. */
NEVER_NULL char *deed_respell(const char *text, const char *special);

/* Its line, and a comment with the reason and perhaps the command. The caller frees. */
NEVER_NULL char *deed_explain(const struct deed *deed, bool with_command);

/* What a report's runs did, sorted. They must be loaded whole, and outlive the table. */
struct deed *deeds_of(const struct report *report);
