/* Marks say something about paths, whether or not they exist: hidden by a rule, a known secret,
 * run by the host, routine. Each kind has a tree, where a mark hangs at its last literal folder. */
#pragma once

#include "policy/plan.h"
#include "policy/plan/glob.h"
#include "policy/plan/tree.h"

#define SECRETS_RULE "known secrets are hidden"

/* When a denial is routine. */
enum occasion {
	OCCASION_LOOKUP,
	OCCASION_READ,
	OCCASION_ANY,
};

struct mark {
	struct mark *next;
	struct glob glob; /* for what follows the node's path */
	unsigned rule;
	char *note; /* what the file is; of a routine mark, the program it is for. Or NULL */
	enum occasion occasion;
	bool lowers_alert, catalogued;
	bool dormant; /* a secret that its own mode protects, so it has no mask */
};

/* pattern and note may be empty. The tree owns the result. */
struct mark *marks_add(struct node **tree, const char *base, const char *pattern, const char *note);
void marks_free(struct node *tree);

/* How much of path, which leads through the mark's node, the mark matches; 0 for nothing. */
size_t mark_match(const struct mark *mark, const struct node *node, const char *path);

/* The mark that matches most of path, or NULL. length may be NULL. */
const struct mark *marks_find(struct node *tree, const char *path, size_t *length);

/* Adds policy/data/catalogue to the plan's marks. Secrets get this rule, and their paths are
 * appended to the list. */
void marks_load_catalogue(struct plan *plan, unsigned secret_rule, struct strings *secrets);
