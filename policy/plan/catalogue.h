/* What limen knows about files by their names: policy/data/catalogue, placed on this machine. */
#pragma once

#include "policy/plan/plan.h"

/* Adds the plan's marks for secrets, for files that are run, and for routine denials. Secrets get
 * this rule. On the host their paths are appended to the list; a sandbox has neither list nor
 * survey. */
void catalogue_load(struct plan *plan, unsigned secret_rule, struct node *survey,
		    struct strings *secrets);

/* Whether a file in a secret folder is known to be no secret itself, as ~/.ssh/config is. */
bool catalogue_is_public(const struct plan *plan, const char *path);
