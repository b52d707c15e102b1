#include "policy/language/policy.h"

#include "policy/language/web_rule.h"

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	free(policy->home);
	free(policy->cwd);
	free(policy->project);
	git_repository_clear(&policy->repository);
	strings_clear(&policy->checkouts);
	VEC_EACH(outer, &policy->outer_projects) {
		free(outer->folder);
		free(outer->twin);
	}
	free(policy->outer_projects.items);
	free(policy->configured);
	free(policy->project_alias);
	free(policy->record);
	statements_clear(&policy->statements);
	strings_clear(&policy->command);
	strings_clear(&policy->files);
	strings_clear(&policy->modules);
	strings_clear(&policy->key_folders);
	strings_clear(&policy->warnings);
	free(policy);
}

bool policy_uses(const struct policy *policy, const char *module)
{
	return strings_has(&policy->modules, module);
}

const struct statement *policy_setting(const struct policy *policy, enum directive_id id)
{
	for (size_t i = policy->statements.count; i-- > 0;)
		if (policy->statements.items[i].id == id)
			return &policy->statements.items[i];
	return NULL;
}

const struct statement *policy_baseline(const struct policy *policy,
					const struct statement *statement)
{
	for (const struct statement *other = statement; other != policy->statements.items;) {
		other--;
		if (other->id == statement->id && other->layer < statement->layer &&
		    (!other->untrusted || (other->outer && !policy_widens(policy, other))))
			return other;
	}
	return NULL;
}

static bool needs_filter(const struct policy *policy, const struct statement *statement)
{
	if (statement->id == D_NET || statement->id == D_NET_DENY)
		return !statement_in_module(statement);
	if (statement->id == D_KEYS && statement->value == KEYS_PROXY &&
	    statement == policy_setting(policy, D_KEYS))
		VEC_EACH(other, &policy->statements)
			if (statement_passes_key(other))
				return true;
	return statement->id == D_SECRET || statement->id == D_HTTP;
}

const struct statement *policy_implied_filter(const struct policy *policy,
					      const struct statement *end)
{
	const struct statement *cause = NULL;
	bool on = true;

	for (const struct statement *at = policy->statements.items; at < end; at++) {
		if (at->id == D_NETWORK) {
			on = at->value == NETWORK_ON;
			cause = NULL;
		} else if (on && !cause && needs_filter(policy, at)) {
			cause = at;
		}
	}
	return cause;
}

static bool network_widens(const struct policy *policy, const struct statement *statement,
			   const struct statement *before)
{
	if (statement->value == NETWORK_OFF)
		return false;
	if (statement->value == NETWORK_FILTER)
		return before->value == NETWORK_OFF;
	return before->value != NETWORK_ON || policy_implied_filter(policy, statement);
}

bool policy_widens(const struct policy *policy, const struct statement *statement)
{
	enum strictness strictness = directives[statement->id].strictness;

	if (strictness == ALWAYS_NARROWS || strictness == ONLY_BRINGS_OTHERS)
		return false;
	if (strictness == ALWAYS_WIDENS)
		return statement->manner != MANNER_DENY;

	const struct statement *before = policy_baseline(policy, statement);

	if (!before)
		return strictness != LESS_IS_STRICTER;
	if (strictness == BY_NETWORK_MODE)
		return network_widens(policy, statement, before);
	return !statement_is_stricter(statement, before) &&
	       (strictness == LESS_IS_STRICTER ? statement->value != before->value
					       : strcmp(statement->operand, before->operand) != 0);
}
