/* --fail-on and --baseline: which accesses count against a run. */
#pragma once

#include "supervisor/report/report.h"

struct gate {
	const char *fail_on; /* NULL if nothing fails */
	enum level least;    /* that fails */
	struct record *baseline;
};

/* Either option may be NULL. On 0 the caller calls gate_clear(). */
MUST_CHECK int gate_prepare(struct gate *gate, const char *fail_on, const char *baseline,
			    const char *project, struct error *err);
void gate_clear(struct gate *gate);

/* Whether gate_apply() needs the accesses of level none. */
bool gate_needs_everything(const struct gate *gate);

/* Marks the rows that are known or that fail, and returns whether the runs pass. An incomplete
 * audit never passes --fail-on. The report borrows from the gate. */
bool gate_apply(const struct gate *gate, struct report *report);

/* Why the runs did not pass: "--fail-on alert: 2 new accesses count". The caller frees. */
NEVER_NULL char *gate_explain(const struct report *report);
