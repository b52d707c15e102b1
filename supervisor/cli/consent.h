/* Getting the user's yes for what a plan's untrusted rules request. */
#pragma once

#include "policy/language/policy.h"
#include "policy/plan/approval.h"

/* Sets *unapproved if any request lacks an approval. */
MUST_CHECK int consent_check(const struct plan *plan, bool *unapproved, struct error *err);

/* Asks at the terminal about what is not approved yet, and stores a yes. Fails without one.
 * request is only used to spell out the `limen allow` that would help. */
MUST_CHECK int consent_obtain(const struct plan *plan, const struct policy_request *request,
			      struct error *err);

/* Asks at the terminal, and stores nothing. Returns 1 for a yes, 0 for a no, or -ENOTTY. */
MUST_CHECK int consent_ask(const char *heading, const struct strings *lines);

/* One request with its source, safe for terminals. The caller frees it. */
NEVER_NULL char *consent_describe(const struct plan *plan, const struct plan_request *request);
