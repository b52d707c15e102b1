/* What a report's runs changed. The same change in several runs is listed once. */
#pragma once

#include "supervisor/report/report.h"

enum effect_subject {
	EFFECT_OF_FILE,
	EFFECT_OF_BRANCH,
	EFFECT_GUESSED, /* written or deleted, by a run whose net effect is not known */
};

struct effect {
	const struct record *record; /* the first that made it */
	const char *path;	     /* of a branch, its git folder */
	const char *other; /* a branch's name, or where a file was renamed from; or NULL */
	uint64_t commits;
	struct command_ids commands; /* sorted, and numbered as in the report */
	enum effect_subject subject;
	enum record_change_kind kind;
	enum record_fate fate;
	bool by_itself; /* the started program is among those that made it */
	bool in_project, is_bulk;
};

/* The project's come first. */
struct effects {
	struct effect *items;
	size_t count, capacity;
};

/* They borrow from the report's records. */
void effects_build(const struct report *report, struct effects *changes);
void effects_clear(struct effects *changes);

/* "added"; for a guess, "written" or "deleted"; for a branch that only moved on, "committed". */
const char *effect_verb(const struct effect *change);

/* "src/a.c", "b (from a)", "branch main (2 commits)" or, in another repository, "branch main of
 * lib". Safe to print; the caller frees. */
NEVER_NULL char *effect_words(const struct effect *change);
