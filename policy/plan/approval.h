/* What the user has approved for a folder. An approval covers a request only as it was resolved,
 * so a grant that is new, or that now leads somewhere else, is not covered. */
#pragma once

#include "policy/plan/plan.h"

struct approval {
	char *file;
	json_t *json;
};

/* folder need not have been approved before. Release *ret with approval_clear(). */
MUST_CHECK int approval_load(const char *home, const char *folder, struct approval *ret,
			     struct error *err);
void approval_clear(struct approval *approval);

bool approval_covers(const struct approval *approval, const struct plan_request *request);
void approval_add(struct approval *approval, const struct plan_request *request);
void approval_forget(struct approval *approval);

/* Appends the text of each approved request. */
void approval_list(const struct approval *approval, struct strings *texts);

MUST_CHECK int approval_save(const struct approval *approval, struct error *err);

/* Returns 1, or 0 if there was nothing to revoke. Works on a damaged file too. */
MUST_CHECK int approval_revoke(const char *home, const char *folder, struct error *err);
