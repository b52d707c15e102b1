/* A rule is what a verdict cites: a statement of the policy, or something that limen adds. Code
 * goes by its directive, operand and source. The text is only for showing. */
#pragma once

#include "common/base/json.h"
#include "policy/language/statement.h"

struct rule {
	enum directive_id directive; /* D_NONE if there is no such thing, as for a fresh /tmp */
	char *operand;		     /* expanded; a variable's value is *** */
	int64_t value;		     /* as in struct statement; not kept in JSON */
	bool stated;		     /* limen did not add it; only then do the next three count */
	unsigned layer;
	enum strength strength;
	enum manner manner;
	struct source source;
	char *text; /* "ro ~/docs" */
};

struct rules {
	struct rule *items;
	size_t count, capacity;
};

void rules_clear(struct rules *rules);

static inline bool rule_is(const struct rule *rule, enum directive_id id, const char *operand)
{
	return rule->directive == id && strcmp(rule->operand, operand) == 0;
}

/* Whether limen-proxy reads the requests to its hosts. */
static inline bool rule_opens_hosts(const struct rule *rule)
{
	return rule->directive == D_SECRET || rule->directive == D_HTTP;
}

/* Whether somebody wrote it: no default, bundle or shipped module did. */
bool rule_was_chosen(const struct rule *rule);

/* A new reference: an object that rule_from_json() reads back, all but the ranking. */
NEVER_NULL json_t *rule_to_json(const struct rule *rule);
struct rule rule_from_json(const json_t *json);

/* Sets "rules" and "directives" in a plan's JSON. */
void rules_to_json(const struct rules *rules, json_t *plan);

/* Appends the rules of a plan's JSON, which may come from anywhere. Returns the index in
 * "directives" of the first entry that had to be left out, or -1. */
int rules_from_json(const json_t *plan, struct rules *rules);
