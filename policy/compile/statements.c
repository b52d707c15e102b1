/* The first passes: what the plan takes over from the policy without looking at any file. */
#include "policy/compile/compiler.h"
#include "policy/host/dirs.h"

/* As id 0 without capabilities root could not start a nested sandbox, which takes CAP_SETFCAP, and
 * tar and its kind would try to chown and fail. */
#define STAND_IN_FOR_ROOT 65532

/* A command's words may hold what a variable expanded to. */
static const char *public_operand(const struct statement *statement, const char *text)
{
	if (statement->id == D_COMMAND)
		return statement->written;
	if (statement->id == D_ENV && strchr(statement->operand, '='))
		return text + strlen("env ");
	return statement->operand;
}

struct rule rule_of_statement(const struct statement *statement)
{
	char *text = statement_text(statement);

	return (struct rule){ .text = text,
			      .source = source_copy(&statement->source),
			      .value = statement->value,
			      .stated = true,
			      .directive = statement->id,
			      .operand = xstrdup(public_operand(statement, text)),
			      .layer = statement->layer,
			      .strength = statement->strength,
			      .manner = statement->manner };
}

static void copy_rules(const struct policy *policy, struct plan *plan)
{
	ARRAY_EACH(setting, plan->settings)
		*setting = -1;
	VEC_EACH(statement, &policy->statements) {
		if (directives[statement->id].setting)
			plan->settings[statement->id] = (int)plan->rules.count;
		VEC_PUSH(&plan->rules, rule_of_statement(statement));
	}
}

static void copy_settings(const struct policy *policy, struct plan *plan)
{
	const struct statement *clock = policy_setting(policy, D_CLOCK);
	const struct statement *seed = policy_setting(policy, D_SEED);

	VEC_EACH(word, &policy->command)
		strings_add(&plan->command, *word);
	VEC_EACH(warning, &policy->warnings)
		strings_add(&plan->warnings, *warning);
	plan->project = xstrdup(policy->project);
	plan->configured = xstrdup(policy->configured ?: policy->project);
	plan->home = xstrdup(policy->home);
	plan->account_home = dirs_account_home(policy->home);
	plan->user_id = getuid() == 0 ? STAND_IN_FOR_ROOT : 0;
	plan->agent = xstrdup(policy_setting(policy, D_AGENT)->operand);
	plan->hermetic = policy->hermetic;
	plan->cwd_mode = (enum cwd_mode)policy_setting(policy, D_CWD)->value;
	plan->sensor = (enum sensor)policy_setting(policy, D_TRACE)->value;
	plan->clock.set = clock;
	plan->clock.tick = clock && clock->words.count;
	plan->clock.seconds = clock ? clock->value : 0;
	plan->seed.set = seed;
	plan->seed.value = seed ? (uint64_t)seed->value : 0;
}

void statements_to_rules(struct compiler *compiler)
{
	copy_rules(compiler->policy, compiler->plan);
	copy_settings(compiler->policy, compiler->plan);
}

/* Returns the first `net` that somebody wrote outside a module, or NULL. */
static const struct statement *copy_network_rules(struct compiler *compiler)
{
	const struct statement *allow = NULL;

	VEC_EACH(statement, &compiler->policy->statements) {
		plan_add_network_rule(compiler->plan, compiler_rule_of(compiler, statement));
		if (!allow && statement->id == D_NET && !statement_in_module(statement))
			allow = statement;
	}
	return allow;
}

void statements_to_network(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	const struct statement *mode = policy_setting(policy, D_NETWORK);
	const struct statement *filter =
		policy_implied_filter(policy, policy->statements.items + policy->statements.count);
	struct plan *plan = compiler->plan;

	plan->net.mode = filter ? NETWORK_FILTER : (enum network_mode)mode->value;

	const struct statement *allow = copy_network_rules(compiler);

	plan->net.mode_rule = compiler_rule_of(compiler, mode);
	if (filter)
		plan->net.mode_rule =
			compiler_add_rule(compiler, D_NETWORK, "filter", &filter->source);
	if (filter && !allow)
		plan_add_network_rule(plan,
				      compiler_add_rule(compiler, D_NET, "*:*", &filter->source));
	if (plan->net.mode == NETWORK_OFF && allow && allow->layer >= mode->layer)
		compiler_warn(compiler, compiler_rule_of(compiler, allow),
			      "has no effect under 'network off' (%s); add 'network filter'",
			      mode->source.text);
}
