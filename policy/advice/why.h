/* What a plan means for one path, as `limen why` tells it. */
#pragma once

#include "policy/plan/plan.h"

struct explanation {
	char *path;	/* with the links resolved that the sandbox can follow */
	char *stand_in; /* the host's file that is shown under this name instead, or NULL */
	enum right right;
	unsigned rule;
	bool denied;	    /* the host's file of this name cannot be read */
	bool writable;	    /* the policy stops neither reading nor writing */
	bool missing;	    /* never set for a hidden path when asked from inside */
	bool socket;	    /* likewise */
	bool unmasked;	    /* named by a hiding rule, with nothing to mask yet */
	bool locked;	    /* visible, but its own mode keeps this user out */
	bool policy;	    /* one of the files that policies are read from */
	const char *secret; /* what a known secret is, or NULL; the plan owns it */
};

/* path is absolute. inside says whose file system the caller sees. */
struct explanation explain_path(const struct plan *plan, const char *path, bool inside);
void explanation_clear(struct explanation *explanation);
