/* --fail-on and --baseline: which accesses count against a run. */
#pragma once

#include "supervisor/report/expected.h"

struct fail_on {
	const char *level; /* NULL if nothing fails */
	enum level least;  /* that fails */
	char *baseline;	   /* its path, or NULL. It fills one of the next two */
	struct record *record;
	struct expected expected;
	struct strings places; /* of such a file: absolute, or relative to the project */
};

/* Adds a baseline that people edit to the files that a run may not change. */
void fail_on_protect(const char *baseline, struct strings *files);

/* Either option may be NULL. On 0 the caller calls fail_on_clear(). */
MUST_CHECK int fail_on_prepare(struct fail_on *limit, const char *fail_on, const char *baseline,
			       const char *project, struct error *err);
void fail_on_clear(struct fail_on *limit);

/* Whether fail_on_apply() needs the accesses of level none. */
bool fail_on_needs_everything(const struct fail_on *limit);

/* Whether it needs every run whole, and not thinned as by merge_load(). */
static inline bool fail_on_goes_by_package(const struct fail_on *limit)
{
	return limit->baseline && !limit->record;
}

/* Marks the rows that are known or that fail, and returns whether the runs pass. An incomplete
 * audit never passes --fail-on. The report borrows from it. */
bool fail_on_apply(const struct fail_on *limit, struct report *report);

/* Why the runs did not pass: "--fail-on alert: 2 new accesses count". The caller frees. */
NEVER_NULL char *fail_on_explain(const struct report *report);

/* Prints that on stderr, and then the lines that the baseline lacks. */
void fail_on_print(const struct report *report);
