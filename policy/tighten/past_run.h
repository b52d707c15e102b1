/* The policy that a run had, read back from its record, which may come from anywhere. */
#pragma once

#include "policy/judge/files.h"

struct past_run {
	const json_t *json;
	const struct plan *plan; /* its regions and operands are moved, as by past_run_move() */
	const char *home, *project;
	bool *used; /* for each rule, whether it allowed something */
};

/* Borrows its arguments. NULL if json lacks what tightening needs. */
struct past_run *past_run_read(const json_t *json, const char *home, const char *project);
void past_run_free(struct past_run *run);

/* A path of the run, moved to the new home and project, without stray slashes, and cut back to a
 * folder that a policy can name. The caller frees it. */
NEVER_NULL char *past_run_move(const struct past_run *run, const char *path);

/* The rule that decided a setting, or NULL. */
const struct rule *past_run_setting(const struct past_run *run, enum directive_id id);

static inline bool past_run_used(const struct past_run *run, const struct rule *rule)
{
	return run->used[rule - run->plan->rules.items];
}

/* D_NONE for one of limen's own rules, such as a fresh /tmp. */
static inline enum directive_id stated_as(const struct rule *rule)
{
	return rule->stated ? rule->directive : D_NONE;
}

/* The shipped module that a rule is part of, or NULL. */
static inline const char *module_of(const struct rule *rule)
{
	return rule->source.kind == SOURCE_MODULE ? rule->source.name : NULL;
}
