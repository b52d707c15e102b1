/* Keeps the values of passed variables out of a record. See docs/record-format.md. */
#pragma once

#include "common/base/json.h"
#include "policy/plan/plan.h"

/* Adds size bytes of NUL-terminated words to list, with each of values blanked out. */
void redact_words(const char *words, size_t size, const struct strings *values,
		  struct strings *list);

/* Adds the values that must be kept out of names too, such as paths and hosts. policy is the plan's
 * JSON. Blanking a word like "production" there would hide nothing and spoil the report. */
void redact_choose(const struct plan *plan, const json_t *policy, struct strings *values);

/* The name with values blanked out, which the caller frees; NULL if it holds none. */
char *redact_name(const char *name, const struct strings *values);

/* The same for every string in a line that is not of limen's own making. */
void redact_line(json_t *line, const struct strings *values);
