/* Shows a set of files and folders read-only, with as few mounts as it takes. */
#pragma once

#include "policy/compile/compiler.h"

struct showing {
	struct compiler *compiler;
	const char *module;   /* who asks, or NULL for the profile */
	struct node *wanted;  /* resolved paths */
	struct strings links; /* each is made if what it leads to is shown */
	struct strings masks;
};

void showing_want(struct showing *showing, const char *path);

/* Makes the claims, and releases the set. */
void showing_finish(struct showing *showing);

/* Forgets what was wanted. */
void showing_clear(struct showing *showing);
