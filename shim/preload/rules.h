/* Reading the table of rules, which the sandbox may have overwritten with anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/protocol/hints.h"

/* Zero it to start. */
struct rule_row {
	const char *field[HINT_FIELDS];
	const struct table *table;
	const char *next;
	enum hint_kind kind;
};

/* Steps to the next row, loading the table if need be. */
bool rules_next(struct rule_row *row);

/* Loads the table again if a grant has replaced it, and returns whether it did. Costs a call. */
bool rules_refresh(void);

/* How much of an absolute, clean path a row covers; 0 if none. */
size_t rules_match_path(const struct rule_row *row, const char *path);

/* Whether a pattern matches all of a name. */
bool rules_match_name(const char *pattern, const char *name);
