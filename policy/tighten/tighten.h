/* Writes the policy that permits what some runs did and little more. It looks at this host's files
 * to follow links and to learn what a folder holds beyond what was used. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/json.h"
#include "policy/plan/access.h"

/* An access as a record has it. */
struct use {
	const char *target; /* borrowed */
	enum op op;
	enum verdict verdict;
	enum level level;
	unsigned rule;
	bool created, directory, link;
	const char *exe; /* borrowed for the life of the draft; may be NULL */
};

struct draft;

/* Paths in each run's home and project are moved to these, so runs may come from other machines. */
NEVER_NULL struct draft *tighten_begin(const char *home, const char *project);
void tighten_free(struct draft *draft);
DEFINE_SLOT(struct draft *, tighten_free)

/* plan is a run's plan_to_json(), and must outlive the draft. Returns false if it is no such thing.
 */
MUST_CHECK bool tighten_add_run(struct draft *draft, const json_t *plan);

/* Adds an access of the run that was added last. */
void tighten_add_use(struct draft *draft, const struct use *use);

/* Call once. The caller frees both texts: the policy, and an account of it for people. */
MUST_CHECK int tighten_finish(struct draft *draft, bool add_denied, char **policy, char **account,
			      struct error *err);
