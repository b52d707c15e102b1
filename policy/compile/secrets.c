/* Takes secrets' values out of the sandbox's variables, and settles which hosts each may go to. */
#include "common/base/text.h"
#include "common/base/variables.h"
#include "policy/compile/agent_address.h"
#include "policy/data/shipped.h"

static const char *name_of(const struct statement *secret_from)
{
	return secret_from->words.items[0];
}

static void add_address(struct compiler *compiler, const struct statement *key,
			const char *variable, FILE *hosts)
{
	bool secure;
	AUTO_FREE char *endpoint = agent_address(compiler, variable, &secure);
	AUTO_FREE char *operand = xasprintf("%s %s", key->operand, endpoint ?: "");
	AUTO(web_rules_clear) struct web_rules checked = { 0 };
	struct error ignored = { 0 };

	if (endpoint && !secure)
		compiler_warn(compiler, compiler->plan->settings[D_KEYS],
			      "sends %s over HTTPS only, so the server in %s gets a stand-in; "
			      "--keys pass gives it the key",
			      key->operand, variable);
	else if (endpoint && web_rules_add(&checked, D_SECRET, operand, 0, &ignored) == 0)
		fprintf(hosts, " %s", endpoint);
}

static bool add_catalogued_hosts(struct compiler *compiler, const struct statement *key,
				 FILE *hosts)
{
	SHIPPED_EACH(row, 3, "catalogue", "keys") {
		if (strcmp(row[0], key->operand) != 0)
			continue;

		if (strcmp(row[1], "-") != 0)
			fprintf(hosts, " %s", row[1]);
		PARTS_EACH(variable, row[2], " ")
			add_address(compiler, key, variable, hosts);
		return true;
	}
	return false;
}

static void add_module_hosts(struct compiler *compiler, const struct statement *key, FILE *hosts)
{
	VEC_EACH(other, &compiler->policy->statements) {
		if (other->id != D_NET || other->origin != key->origin ||
		    strcmp(other->source.name, key->source.name) != 0)
			continue;

		AUTO_FREE char *operand = xasprintf("%s %s", key->operand, other->operand);
		AUTO(web_rules_clear) struct web_rules checked = { 0 };
		struct error ignored = { 0 };

		/* No key should go to a whole range, and ssh must stay unopened. */
		if (web_rules_add(&checked, D_SECRET, operand, 0, &ignored) == 0 &&
		    !text_ends_with(operand, ":22"))
			fprintf(hosts, " %s", other->operand);
	}
	SHIPPED_EACH(row, 2, "catalogue", "agent-addresses")
		if (strcmp(row[0], key->source.name) == 0)
			add_address(compiler, key, row[1], hosts);
}

/* The operand of the `secret` that a module's key becomes; just its name if it has no host. */
static char *key_operand(struct compiler *compiler, const struct statement *key)
{
	char *operand;
	size_t size;
	FILE *out = must_alloc(open_memstream(&operand, &size));

	fputs(key->operand, out);
	if (key->origin != ORIGIN_SHIPPED_MODULE || !add_catalogued_hosts(compiler, key, out))
		add_module_hosts(compiler, key, out);
	fclose(out);
	return operand;
}

static const struct statement *find_command(const struct policy *policy, const char *name)
{
	const struct statement *last = NULL;

	VEC_EACH(statement, &policy->statements)
		if (statement->id == D_SECRET_FROM && strcmp(name_of(statement), name) == 0)
			last = statement;
	return last;
}

static bool is_dropped(const struct policy *policy, const char *name, unsigned since_layer)
{
	VEC_EACH(statement, &policy->statements) {
		size_t fixed = strcspn(statement->operand, "*");

		if (statement->id == D_ENV_DROP && statement->layer >= since_layer &&
		    strncmp(statement->operand, name, fixed + !statement->operand[fixed]) == 0)
			return true;
	}
	return false;
}

static struct secret *find_secret(const struct plan *plan, const char *name)
{
	VEC_EACH(secret, &plan->proxy.secrets)
		if (strcmp(secret->name, name) == 0)
			return secret;
	return NULL;
}

static void keep_out(struct plan *plan, const char *name, const char *value)
{
	AUTO_FREE char *entry = xasprintf("%s=%s", name, value ?: "");

	if (!value || !value[0] || strings_has(&plan->proxy.withheld, entry))
		return;
	strings_add(&plan->proxy.withheld, entry);
	if (!strings_has(&plan->passed, value))
		strings_add(&plan->passed, value);
}

/* cause is a `secret`, or a module's `env`. Returns whether the variable holds a stand-in. */
static bool withhold(struct compiler *compiler, const struct statement *cause, const char *name)
{
	struct plan *plan = compiler->plan;
	const struct statement *from = find_command(compiler->policy, name);
	const char *value = variables_get(&plan->environment, name);
	unsigned rule = compiler_rule_of(compiler, from ?: cause);
	bool stated = cause->id == D_SECRET;

	if (find_secret(plan, name))
		return true;
	/* Dropping or setting the variable must not let copies of the caller's value in. */
	keep_out(plan, name, getenv(name));
	keep_out(plan, name, value);
	if (!value && is_dropped(compiler->policy, name, cause->layer))
		return false;
	value = value ?: stated ? getenv(name) : NULL;
	if (!from && !(value && value[0])) {
		if (stated)
			compiler_warn(compiler, rule,
				      "has no value to send: set %s, or add 'secret-from'", name);
		return false;
	}

	struct secret *secret = VEC_PUSH(&plan->proxy.secrets, { xstrdup(name), .rule = rule });

	secret->value = value && value[0] ? xstrdup(value) : NULL;
	for (size_t i = 1; from && i < from->words.count; i++)
		strings_add(&secret->command, from->words.items[i]);

	AUTO_FREE char *stand_in = secret_stand_in(name, secret->value);

	variables_set(&plan->environment, name, stand_in);
	return true;
}

static bool has_rule(const struct plan *plan, const char *operand)
{
	VEC_EACH(web, &plan->net.web)
		if (rule_is(&plan->rules.items[web->rule], D_SECRET, operand))
			return true;
	return false;
}

static char *secret_name(const struct statement *secret)
{
	const char *start = secret->operand + strspn(secret->operand, " \t");

	return xstrndup(start, operand_variable_length(start));
}

/* A project's `use` or `keys proxy` must add no host to a secret that the user has stated. */
static bool project_would_rebind(const struct policy *policy, const struct statement *key)
{
	bool users_keys = false, stated = false;

	VEC_EACH(statement, &policy->statements) {
		if (statement->untrusted)
			continue;

		AUTO_FREE char *name = statement->id == D_SECRET ? secret_name(statement) : NULL;

		stated |= name && strcmp(name, key->operand) == 0;
		if (statement->id == D_KEYS)
			users_keys = statement->value == KEYS_PROXY;
	}
	return stated && (key->untrusted || !users_keys);
}

static void withhold_key(struct compiler *compiler, const struct statement *key)
{
	struct plan *plan = compiler->plan;

	if (project_would_rebind(compiler->policy, key) || !withhold(compiler, key, key->operand))
		return;

	AUTO_FREE char *operand = key_operand(compiler, key);

	if (strchr(operand, ' ') && !has_rule(plan, operand))
		plan_add_network_rule(plan,
				      compiler_add_rule(compiler, D_SECRET, operand, &key->source));
}

static bool is_projects(const struct compiler *compiler, const struct web_rule *rule)
{
	const struct statements *all = &compiler->policy->statements;

	return rule->rule < all->count && all->items[rule->rule].untrusted;
}

static bool is_same_host(const struct net_pattern *a, const struct net_pattern *b)
{
	return a->kind == b->kind && strcmp(a->name, b->name) == 0 &&
	       IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

static bool is_within(const struct net_pattern *inner, const struct net_pattern *outer)
{
	if (inner->port != outer->port && outer->port != NET_PORT_ANY)
		return false;
	if (outer->kind == NET_SUBDOMAINS && net_name_is_below(inner->name, outer->name))
		return true;
	return is_same_host(inner, outer);
}

/* Whether the secret of one name is that of the other, or holds its value. */
static bool carries(const struct plan *plan, const char *name, const char *other)
{
	const struct secret *secret = find_secret(plan, name);
	AUTO_FREE char *start = xasprintf("%s=", other);

	VEC_EACH(entry, &plan->proxy.withheld)
		if (secret && secret->value && text_starts_with(*entry, start) &&
		    secret_is_in(secret->value, *entry + strlen(start)))
			return true;
	return strcmp(name, other) == 0;
}

/* Once the user has said where a value goes, or where it comes from, no approval adds a host. */
static bool is_rebound(const struct compiler *compiler, const struct web_rule *asked)
{
	bool owned = find_command(compiler->policy, asked->name);

	VEC_EACH(rule, &compiler->plan->net.web) {
		if (rule->directive != D_SECRET || is_projects(compiler, rule) ||
		    !carries(compiler->plan, asked->name, rule->name))
			continue;
		if (is_within(&asked->pattern, &rule->pattern))
			return false;
		owned = true;
	}
	return owned;
}

static bool has_host(const struct plan *plan, const char *name)
{
	VEC_EACH(rule, &plan->net.web)
		if (rule->directive == D_SECRET && strcmp(rule->name, name) == 0)
			return true;
	return false;
}

static int check_host_count(struct compiler *compiler)
{
	const struct net_pattern *hosts[OPENED_HOST_LIMIT];
	size_t count = 0;

	VEC_EACH(web, &compiler->plan->net.web) {
		size_t i = 0;

		while (i < count && !is_same_host(hosts[i], &web->pattern))
			i++;
		if (i == OPENED_HOST_LIMIT)
			return fail(compiler->err, E2BIG,
				    "%s: 'secret' and 'http' rules can name at most %d hosts; use "
				    "'*.example.com'",
				    compiler->plan->rules.items[web->rule].source.text,
				    OPENED_HOST_LIMIT);
		if (i == count)
			hosts[count++] = &web->pattern;
	}
	return 0;
}

/* A secret other than own whose value comes in with a $VARIABLE in text, or NULL. */
static char *expanded_secret(const struct plan *plan, const char *text, const char *own)
{
	for (const char *at = text; (at = strchr(at, '$'));) {
		at += 1 + (at[1] == '{');

		AUTO_FREE char *variable = xstrndup(at, operand_variable_length(at));

		VEC_EACH(entry, &plan->proxy.withheld) {
			AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));

			if (strcmp(name, own) != 0 &&
			    secret_is_in(getenv(variable) ?: "", strchr(*entry, '=') + 1))
				return TAKE(name);
		}
	}
	return NULL;
}

/* Rules can be read inside, and another secret has other hosts. Only in the value of an ordinary
 * variable, or in the command, does the stand-in take the value's place. */
static int check_expansions(struct compiler *compiler)
{
	VEC_EACH(statement, &compiler->policy->statements) {
		if (!statement->untrusted || statement->origin != ORIGIN_FILE ||
		    statement->id == D_COMMAND)
			continue;

		bool sets = statement->id == D_ENV;
		const char *operand = statement->operand, *written = statement->written;
		AUTO_FREE char *variable = xstrndup(operand, sets ? strcspn(operand, "=") : 0);
		bool ordinary = sets && !find_secret(compiler->plan, variable);
		AUTO_FREE char *text = xstrndup(written, strcspn(written, ordinary ? "=" : ""));
		AUTO_FREE char *name = expanded_secret(compiler->plan, text, variable);

		if (name)
			return fail(compiler->err, EPERM,
				    "%s: a project cannot put the value of the secret %s into a "
				    "rule or another secret; remove this line",
				    statement->source.text, name);
	}
	return 0;
}

static int check(struct compiler *compiler)
{
	const struct plan *plan = compiler->plan;

	VEC_EACH(web, &plan->net.web) {
		const struct rule *rule = &plan->rules.items[web->rule];

		if (web->directive == D_SECRET && is_projects(compiler, web) &&
		    is_rebound(compiler, web))
			return fail(compiler->err, EPERM,
				    "%s: a project cannot send your secret %s to a host of its "
				    "own; if you want '%s', put it in your own config",
				    rule->source.text, web->name, rule->text);
		if (plan->net.mode == NETWORK_ON &&
		    (web == plan->net.web.items || web[-1].rule != web->rule))
			compiler_warn(compiler, web->rule,
				      "%s under 'network on' (%s); use "
				      "'network filter'",
				      web->directive == D_SECRET ? "leaves only a stand-in"
								 : "has no effect",
				      plan->rules.items[plan->net.mode_rule].source.text);
	}
	VEC_EACH(secret, &plan->proxy.secrets)
		if (!has_host(plan, secret->name))
			compiler_warn(compiler, secret->rule,
				      "leaves only a stand-in; add 'secret %s HOST'", secret->name);
	return 0;
}

static int withhold_all(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	bool keys = policy_setting(policy, D_KEYS)->value == KEYS_PROXY;

	VEC_EACH(statement, &policy->statements) {
		if (statement->id == D_SECRET) {
			AUTO_FREE char *name = secret_name(statement);

			withhold(compiler, statement, name);
		} else if (keys && statement_passes_key(statement)) {
			withhold_key(compiler, statement);
		}
		if (compiler->plan->proxy.secrets.count > SECRET_LIMIT)
			return fail(compiler->err, E2BIG, "%s: a run can have at most %d secrets",
				    statement->source.text, SECRET_LIMIT);
	}
	VEC_EACH(statement, &policy->statements)
		if (statement->id == D_SECRET_FROM && statement->origin == ORIGIN_COMMAND_LINE &&
		    !find_secret(compiler->plan, name_of(statement)))
			compiler_warn(compiler, compiler_rule_of(compiler, statement),
				      "has no effect without 'secret %s HOST'", name_of(statement));
	return 0;
}

void secrets_withhold(struct compiler *compiler)
{
	int r = withhold_all(compiler) ?: check_host_count(compiler);

	compiler->result = r ?: check_expansions(compiler) ?: check(compiler);
}
