/* Builds the sandbox's environment, layer by layer. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/language/parse.h"

struct variable {
	char *name, *value;
	bool private; /* records must not show the value */
	const struct statement *set_by;
	UT_hash_handle hh;
};

struct environment {
	struct variable *variables; /* a dropped one has no value */
};

static struct variable *variable_named(struct environment *environment, const char *name,
				       size_t length)
{
	struct variable *variable;

	HASH_FIND(hh, environment->variables, name, length, variable);
	if (!variable) {
		variable = xcalloc(1, sizeof(*variable));
		variable->name = xstrndup(name, length);
		HASH_ADD_KEYPTR(hh, environment->variables, variable->name, length, variable);
	}
	return variable;
}

static void variable_free(struct variable *variable)
{
	free(variable->name);
	free(variable->value);
	free(variable);
}

static void environment_clear(struct environment *environment)
{
	TABLE_CLEAR(environment->variables, variable_free);
}

static struct variable *assign(struct environment *environment, const char *assignment,
			       bool private)
{
	const char *equals = strchr(assignment, '=');
	struct variable *variable =
		variable_named(environment, assignment, (size_t)(equals - assignment));

	if (variable->value && strcmp(variable->value, equals + 1) == 0) {
		variable->private &= private;
		return variable;
	}
	free(variable->value);
	variable->value = xstrdup(equals + 1);
	variable->private = private;
	return variable;
}

static bool name_matches(const char *pattern, const char *name, size_t length)
{
	size_t fixed = strcspn(pattern, "*");

	return (pattern[fixed] ? length >= fixed : length == fixed) &&
	       strncmp(pattern, name, fixed) == 0;
}

static void pass(struct environment *environment, const char *pattern, bool private)
{
	for (char **entry = environ; *entry; entry++) {
		size_t length = strcspn(*entry, "=");

		if (length && (*entry)[length] && name_matches(pattern, *entry, length))
			assign(environment, *entry, private);
	}
}

static void drop(struct environment *environment, const char *pattern)
{
	for (struct variable *variable = environment->variables; variable;
	     variable = variable->hh.next)
		if (name_matches(pattern, variable->name, strlen(variable->name)))
			free(TAKE(variable->value));
}

static int set(struct environment *environment, const struct statement *statement,
	       const char *assignment, struct error *err)
{
	size_t length = strcspn(assignment, "=");
	struct variable *variable = variable_named(environment, assignment, length);
	const struct statement *rival = variable->set_by;

	if (rival && rival != statement && rival->id == statement->id && variable->value &&
	    rival->layer == statement->layer && rival->strength == statement->strength &&
	    strcmp(variable->value, assignment + length + 1) != 0)
		return statement_conflict(rival, statement, err);
	assign(environment, assignment, statement->origin > ORIGIN_SHIPPED_MODULE)->set_by =
		statement;
	return 0;
}

static int set_from_file(struct compiler *compiler, struct environment *environment,
			 const struct statement *statement)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, statement->operand);
	const struct link *link = compiler_suspect_link(compiler, &target);
	AUTO(strings_clear) struct strings assignments = { 0 };
	AUTO_FREE char *text = NULL;

	if (link && !path_within(target.path, compiler->policy->project))
		return fail(compiler->err, EINVAL,
			    "%s: %s is a link that a sandbox could have made; if you mean %s, "
			    "name that",
			    statement->source.text, link->path, target.path);

	int r = parse_read_file(statement->untrusted ? target.path : statement->operand,
				statement->operand, statement->untrusted, &text, compiler->err);

	if (r == -ENOENT && statement_in_module(statement))
		return 0;
	if (r == -ENOENT)
		return fail(compiler->err, ENOENT, "%s: the env-file %s does not exist",
			    statement->source.text, statement->operand);
	r = r ?: parse_env_file(statement->operand, text, &assignments, compiler->err);
	compiler->targets[compiler_rule_of(compiler, statement)] = xstrdup(target.path);
	VEC_EACH(assignment, &assignments)
		r = r ?: set(environment, statement, *assignment, compiler->err);
	return r;
}

/* The order within a layer, whatever the order of its lines. */
enum phase {
	PHASE_PASS,
	PHASE_FILE,
	PHASE_SET,
	PHASE_DROP,
	PHASE_COUNT,
};

static int apply(struct compiler *compiler, struct environment *environment,
		 const struct statement *statement, enum phase phase)
{
	bool has_value = strchr(statement->operand, '=');

	if (phase == PHASE_PASS && statement->id == D_ENV && !has_value)
		pass(environment, statement->operand, statement->origin != ORIGIN_DEFAULT);
	if (phase == PHASE_FILE && statement->id == D_ENV_FILE)
		return set_from_file(compiler, environment, statement);
	if (phase == PHASE_SET && statement->id == D_ENV && has_value)
		return set(environment, statement, statement->operand, compiler->err);
	if (phase == PHASE_DROP && statement->id == D_ENV_DROP)
		drop(environment, statement->operand);
	return 0;
}

static int apply_layers(struct compiler *compiler, struct environment *environment)
{
	const struct statements *all = &compiler->policy->statements;
	int r = 0;

	for (size_t start = 0, end = 0; start < all->count; start = end) {
		while (end < all->count && all->items[end].layer == all->items[start].layer &&
		       all->items[end].strength == all->items[start].strength)
			end++;
		for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
			for (size_t i = start; i < end; i++)
				r = apply(compiler, environment, &all->items[i], phase) ?: r;
	}
	return r;
}

static void set_own(struct environment *environment, const char *name, const char *value)
{
	AUTO_FREE char *assignment = xasprintf("%s=%s", name, value);

	assign(environment, assignment, false);
}

static void extend_search_path(const struct plan *plan, struct environment *environment)
{
	const char *given = variable_named(environment, "PATH", strlen("PATH"))->value;
	AUTO_FREE char *tools = dirs_path(DIR_DATA, plan->home, "tools/bin");
	bool with_tools = !plan->hermetic && !strchr(tools, ':');
	AUTO_FREE char *path = xasprintf(
		"%s%s%s:" INSIDE_DIR "/bin", with_tools ? tools : "", with_tools ? ":" : "",
		given && given[0] ? given : "/usr/local/bin:/usr/bin:/bin");

	set_own(environment, "PATH", path);
}

static void redirect_secrets(const struct compiler *compiler, struct environment *environment)
{
	const struct plan *plan = compiler->plan;

	SHIPPED_EACH(row, 2, "catalogue", "redirects") {
		AUTO_FREE char *path = path_join(plan->home, row[0] + strlen("~/"));
		AUTO_FREE char *own = path_join(INSIDE_STATE, path_name(path));
		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

		if (!right_is_visible(plan_region(plan, target.path)->right))
			set_own(environment, row[1], own);
	}
}

static void add_carried(const struct compiler *compiler, struct environment *environment)
{
	VEC_EACH(carried, &compiler->variables) {
		const char *name = carried->name;
		const char *given = variable_named(environment, name, strlen(name))->value;
		AUTO_FREE char *both = given && carried->precedence == BESIDE_MODULES
					       ? xasprintf("%s %s", carried->value, given)
					       : NULL;

		if (!carried->value)
			drop(environment, name);
		else if (!given || carried->precedence != BELOW_MODULES)
			set_own(environment, name, both ?: carried->value);
	}
}

void environment_build(struct compiler *compiler)
{
	AUTO(environment_clear) struct environment environment = { 0 };
	struct plan *plan = compiler->plan;

	if (policy_setting(compiler->policy, D_ENV_ALL)->value == SWITCH_ON)
		pass(&environment, "*", true);
	set_own(&environment, "HOME", plan->hermetic ? INSIDE_HOME : plan->home);
	redirect_secrets(compiler, &environment);
	compiler->result = apply_layers(compiler, &environment);
	add_carried(compiler, &environment);
	drop(&environment, "LIMEN_RUN");
	drop(&environment, "LIMEN_HINTS");
	drop(&environment, "OLDPWD");
	set_own(&environment, "PWD", plan->cwd);
	/* An overlay is a file system of its own, and git looks no further than that. */
	if (plan->cwd_mode == CWD_OVERLAY && compiler->repository->top &&
	    strcmp(compiler->repository->top, plan->project) != 0)
		set_own(&environment, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
	if (plan->hermetic)
		set_own(&environment, "PATH", compiler->search_path);
	extend_search_path(plan, &environment);
	for (const struct variable *variable = environment.variables; variable;
	     variable = variable->hh.next) {
		if (variable->value)
			strings_addf(&plan->environment, "%s=%s", variable->name, variable->value);
		/* Shells put the path of the last command in _, which is no secret. */
		if (variable->value && variable->private && strcmp(variable->name, "_") != 0)
			strings_add(&plan->passed, variable->value);
	}
}
