/* From a policy to a plan. Compiling looks at the file system and never changes it. */
#pragma once

#include "policy/language/policy.h"
#include "policy/plan/plan.h"

/* The plan borrows nothing from the policy. Rule N is the policy's statement N. */
MUST_CHECK int plan_compile(const struct policy *policy, const struct plan **ret,
			    struct error *err);

/* A quick guess at the plan's settings and outermost mounts. It hides and guards nothing, so no
 * command may run under it. */
MUST_CHECK int plan_sketch(const struct policy *policy, const struct plan **ret, struct error *err);

/* For a list that rules_clear() releases. */
struct rule rule_of_statement(const struct statement *statement);
