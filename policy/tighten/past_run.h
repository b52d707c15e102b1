/* The policy that a run had, read back from its record, which may come from anywhere. */
#pragma once

#include "policy/language/directive.h"
#include "policy/plan/plan.h"

/* In place of a directive: one of limen's own rules, such as a fresh /tmp. */
#define OWN_RULE DIRECTIVE_COUNT

struct past_rule {
	enum directive_id id;
	const struct rule *recorded;
	char *operand;	    /* moved, as by past_run_move() */
	const char *module; /* the shipped module that it is part of, or NULL */
	bool chosen;	    /* somebody wrote it: no default, bundle or shipped module did */
	bool used;	    /* it allowed something */
};

struct past_run {
	const json_t *plan;
	char *old_home, *old_project;
	const char *home, *project;
	struct rules recorded;
	VEC(struct past_rule) rules; /* in rising order of precedence */
	VEC(struct region) regions;
};

/* Borrows its arguments. NULL if plan lacks what tightening needs. */
struct past_run *past_run_read(const json_t *plan, const char *home, const char *project);
void past_run_free(struct past_run *run);

/* A path of the run, moved to the new home and project, without stray slashes, and cut back to a
 * folder that a policy can name. The caller frees it. */
NEVER_NULL char *past_run_move(const struct past_run *run, const char *path);

/* The region with the longest path that holds this one. Never NULL. */
const struct region *past_run_region(const struct past_run *run, const char *path);

/* The rule that decided a setting, or NULL. */
const struct past_rule *past_run_setting(const struct past_run *run, enum directive_id id);

/* The mode that the network ended up in. */
enum network_mode past_run_network(const struct past_run *run);
