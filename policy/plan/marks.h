/* Marks say something about paths, whether or not they exist: hidden by a rule, a known secret,
 * run by the host, routine. Each kind has a tree, where a mark hangs at its last literal folder. */
#pragma once

#include "common/base/tree.h"
#include "policy/host/glob.h"
#include "policy/plan/access.h"
#include "policy/plan/plan.h"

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
	enum level level; /* of a change to a file that is run */
	bool kept;	  /* the same holds for an agent's own copy of that file */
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

/* A mark with a note that is for something in this folder in particular, or NULL. */
const struct mark *marks_find_beneath(struct node *tree, const char *path);
