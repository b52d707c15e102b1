/* What would permit an access that the policy stopped. `why`, hints and reports all give this
 * advice. Only a path that exists can be granted, so a new one is looked up, if its home is here.
 */
#pragma once

#include <stdbool.h>

#include "policy/plan/access.h"
#include "policy/plan/rule.h"

struct refusal {
	enum op op;
	const char *target;	 /* a path, a name or HOST:PORT */
	const struct rule *rule; /* the one that decided */
	const char *home, *project;
	unsigned port;	/* that a lookup was for, if it is known */
	bool missing;	/* the sandbox had no such file */
	bool directory; /* the target is one */
	bool diverted;	/* the write succeeded, in throwaway space */
};

struct permit {
	enum directive_id directive; /* D_NONE if nothing helps */
	char *operand;		     /* the caller frees it; a path is absolute */
	bool needs_filter;	     /* `net` does not turn `network off` into `filter` */
	bool any_port;		     /* a lookup does not tell which port would have followed */
	const char *maker;	     /* the command that has to create the operand first, or NULL */
};

/* Whether it is the rule that shows, read-only, the checkout of which the project is a subfolder.
 */
bool rule_is_rest_of_checkout(const struct rule *rule, const char *project);

/* The narrowest grant that would do. */
struct permit permit_for(const struct refusal *refusal);

/* Whether the rule that decided has to go as well, because the option would contradict it or lose
 * to it. */
bool permit_replaces_rule(const struct refusal *refusal);

/* The option, ready for a shell: "--ro ~/'my docs'". NULL if no option can, as with `net-deny`,
 * which has to be removed. Safe to print. The caller frees. */
char *permit_option(const struct refusal *refusal);

/* The same for a policy file: `ro "~/my docs"`. It may take two lines. */
char *permit_line(const struct refusal *refusal);

/* A path as a policy file's operand: relative to the project or the home where it lies in one, and
 * with nothing else expanded. The caller frees. */
NEVER_NULL char *permit_path_operand(const char *path, const char *home, const char *project);
