#include "policy/compile.h"

#include "policy/dirs.h"
#include "policy/plan/compiler.h"
#include "policy/plan/search.h"

static void compiler_clear(struct compiler *compiler)
{
	VEC_EACH(claim, &compiler->claims)
		claim_free(*claim);
	free(compiler->claims.items);
	tree_free(compiler->tree, NULL);
	tree_free(compiler->folders, NULL);
	tree_free(compiler->writable, NULL);
	for (size_t i = 0; i < compiler->policy->statements.count; i++)
		free(compiler->targets[i]);
	free(compiler->targets);
	free(compiler->passwd);
	strings_clear(&compiler->texts);
	free(compiler->search_path);
	free(compiler->git_settings);
	plan_free(compiler->plan);
}

/* A command's words may hold what a variable expanded to. */
static const char *public_operand(const struct statement *statement, const char *text)
{
	if (statement->id == D_COMMAND)
		return statement->written;
	if (statement->id == D_ENV && strchr(statement->operand, '='))
		return text + strlen("env ");
	return statement->operand;
}

static void copy_rules(const struct policy *policy, struct plan *plan)
{
	ARRAY_EACH(setting, plan->settings)
		*setting = -1;
	VEC_EACH(statement, &policy->statements) {
		char *text = statement_text(statement);

		if (directives[statement->id].setting)
			plan->settings[statement->id] = (int)plan->rules.count;
		VEC_PUSH(&plan->rules, { .text = text,
					 .source = xstrdup(statement->source),
					 .directive = statement->id,
					 .operand = xstrdup(public_operand(statement, text)),
					 .layer = statement->layer,
					 .strength = statement->strength,
					 .manner = statement->manner });
	}
}

static void copy_settings(const struct policy *policy, struct plan *plan)
{
	const struct statement *timeout = policy_setting(policy, D_TIMEOUT);
	const struct statement *clock = policy_setting(policy, D_CLOCK);
	const struct statement *seed = policy_setting(policy, D_SEED);

	VEC_EACH(word, &policy->command)
		strings_add(&plan->command, *word);
	VEC_EACH(warning, &policy->warnings)
		strings_add(&plan->warnings, *warning);
	plan->project = xstrdup(policy->project);
	plan->home = xstrdup(policy->home);
	plan->account_home = dirs_account_home(policy->home);
	plan->agent = xstrdup(policy_setting(policy, D_AGENT)->operand);
	plan->hermetic = policy->hermetic;
	plan->cwd_mode = (enum cwd_mode)policy_setting(policy, D_CWD)->value;
	plan->sensor = (enum sensor)policy_setting(policy, D_TRACE)->value;
	plan->hints = policy_setting(policy, D_HINTS)->value == SWITCH_ON;
	plan->git_config_write = policy_setting(policy, D_GIT_CONFIG)->value == GIT_CONFIG_WRITE;
	plan->timeout_ms = timeout ? (uint64_t)timeout->value : 0;
	plan->clock.set = clock;
	plan->clock.tick = clock && clock->words.count;
	plan->clock.seconds = clock ? clock->value : 0;
	plan->seed.set = seed;
	plan->seed.value = seed ? (uint64_t)seed->value : 0;
}

/* Returns the first `net` that somebody wrote outside a module, or NULL. */
static const struct statement *copy_network_rules(struct compiler *compiler)
{
	const struct statement *allow = NULL;

	VEC_EACH(statement, &compiler->policy->statements) {
		plan_add_network_rule(compiler->plan, statement->id, statement->operand,
				      compiler_rule_of(compiler, statement));
		if (!allow && statement->id == D_NET && !statement_in_module(statement))
			allow = statement;
	}
	return allow;
}

static void compile_network(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	const struct statement *mode = policy_setting(policy, D_NETWORK);
	const struct statement *filter =
		policy_implied_filter(policy, policy->statements.items + policy->statements.count);
	const struct statement *allow = copy_network_rules(compiler);
	struct plan *plan = compiler->plan;

	plan->net.mode = filter ? NETWORK_FILTER : (enum network_mode)mode->value;
	plan->net.mode_rule = compiler_rule_of(compiler, mode);
	if (filter) {
		VEC_PUSH(&plan->rules,
			 { .text = xstrdup("network filter"), .source = xstrdup(filter->source) });
		plan->net.mode_rule = (unsigned)plan->rules.count - 1;
	}
	if (filter && !allow) {
		VEC_PUSH(&plan->rules,
			 { .text = xstrdup("net *:*"), .source = xstrdup(filter->source) });
		plan_add_network_rule(plan, D_NET, "*:*", (unsigned)plan->rules.count - 1);
	}
	if (plan->net.mode == NETWORK_OFF && allow && allow->layer >= mode->layer)
		compiler_warn(compiler, compiler_rule_of(compiler, allow),
			      "has no effect under 'network off' (%s); add 'network filter'",
			      mode->source);
}

static int compile_files(struct compiler *compiler)
{
	int r = claims_gather(compiler);

	if (r < 0)
		return r;
	claims_gather_hides(compiler);
	r = claims_rank(compiler);
	if (r < 0)
		return r;
	claims_add_system(compiler);
	claims_add_identity(compiler);
	claims_add_repository(compiler);
	claims_add_git_settings(compiler);
	claims_add_command(compiler);
	claims_add_ssh_includes(compiler);
	claims_fit(compiler);
	claims_add_guards(compiler);
	claims_protect_repository(compiler);
	claims_settle_suspects(compiler);
	claims_check_hides(compiler);
	executed_find_other_names(compiler);
	r = regions_build(compiler);
	if (r == 0)
		mounts_build(compiler);
	return r;
}

int plan_compile(const struct policy *policy, struct plan **ret, struct error *err)
{
	AUTO(compiler_clear)
	struct compiler compiler = {
		.policy = policy,
		.plan = xcalloc(1, sizeof(struct plan)),
		.err = err,
		.targets = xcalloc(policy->statements.count, sizeof(char *)),
	};

	tree_insert(&compiler.folders, policy->home);
	tree_insert(&compiler.folders, policy->project);
	copy_rules(policy, compiler.plan);
	copy_settings(policy, compiler.plan);
	compile_network(&compiler);

	int r = compile_files(&compiler) ?: environment_build(&compiler);

	if (r < 0)
		return r;
	mounts_furnish(&compiler);
	search_path_warn(&compiler);
	requests_build(&compiler);
	*ret = TAKE(compiler.plan);
	return 0;
}
