/* What an agent's variables and its files on the host mean for the plan. */
#include "common/base/variables.h"
#include "policy/compile/agent_address.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/language/net_pattern.h"
#include "policy/plan/agent_files.h"

/* A value from a project's file opens nothing: it was approved as a variable only. */
static bool is_users(const struct policy *policy, const char *name, const char *value)
{
	AUTO_FREE char *assignment = xasprintf("%s=%s", name, value);

	VEC_EACH(statement, &policy->statements)
		if (statement->id == D_ENV && !statement->untrusted &&
		    strcmp(statement->operand, assignment) == 0)
			return true;
	return strcmp(getenv(name) ?: "", value) == 0;
}

/* HOST:PORT, or NULL. The caller frees it. */
static char *endpoint_of(const char *url)
{
	bool secure = strncasecmp(url, "https://", strlen("https://")) == 0;

	if (!secure && strncasecmp(url, "http://", strlen("http://")) != 0)
		return NULL;

	const char *start = strstr(url, "//") + 2;
	AUTO_FREE char *authority = xstrndup(start, strcspn(start, "/?#\\"));
	const char *at = strrchr(authority, '@'), *host = at ? at + 1 : authority;

	if (strchr(host, '*'))
		return NULL;
	return strchr(strchr(host, ']') ?: host, ':') ? xstrdup(host)
						      : xasprintf("%s:%d", host, secure ? 443 : 80);
}

char *agent_address(const struct compiler *compiler, const char *variable, bool *secure)
{
	const char *value = variables_get(&compiler->plan->environment, variable);

	if (!value || !value[0] || !is_users(compiler->policy, variable, value))
		return NULL;

	AUTO_FREE char *url = xasprintf("%s%s", strstr(value, "://") ? "" : "https://", value);

	*secure = strncasecmp(url, "https:", strlen("https:")) == 0;
	return endpoint_of(url);
}

static void open_address(struct compiler *compiler, const char *module, const char *url)
{
	AUTO_FREE char *endpoint = endpoint_of(url);
	struct error ignored = { 0 };
	struct net_pattern pattern;

	if (!endpoint || net_pattern_parse(endpoint, &pattern, &ignored) < 0)
		return;

	AUTO_FREE char *port = xasprintf("%d", pattern.port);

	plan_add_network_rule(
		compiler->plan,
		net_pattern_is_loopback(&pattern)
			? compiler_add_rule(compiler, D_HOST_PORT, port, IN_MODULE(module))
			: compiler_add_rule(compiler, D_NET, endpoint, IN_MODULE(module)));
}

/* Allows the server that a variable such as ANTHROPIC_BASE_URL sends an agent to. */
void agent_addresses_open(struct compiler *compiler)
{
	if (compiler->plan->net.mode != NETWORK_FILTER)
		return;

	SHIPPED_EACH(row, 2, "catalogue", "agent-addresses") {
		const char *url = variables_get(&compiler->plan->environment, row[1]);

		if (url && policy_uses(compiler->policy, row[0]) &&
		    is_users(compiler->policy, row[1], url))
			open_address(compiler, row[0], url);
	}
}

static bool has_any(const struct plan *plan, const char *names)
{
	PARTS_EACH(name, names, " ")
		if (variables_get(&plan->environment, name))
			return true;
	return false;
}

static void note_modules(struct compiler *compiler)
{
	SHIPPED_EACH(row, 5, "catalogue", "agent-offers") {
		AUTO_FREE char *option = xasprintf("--use %s", row[3]);

		if (policy_uses(compiler->policy, row[0]) && (row[1][0] == '-' || getenv(row[1])) &&
		    !has_any(compiler->plan, row[2]) && !policy_uses(compiler->policy, row[3]))
			compiler_note(compiler, SETUP_MISSED, option, "%s", row[4]);
	}
}

static void note_files(struct compiler *compiler)
{
	const struct plan *plan = compiler->plan;
	AUTO_FREE char *stamp = agent_files_stamp(plan->agent, plan->home);
	AUTO_FREE char *state = dirs_path(DIR_STATE, plan->home, plan->agent);

	if (access(stamp, F_OK) == 0 && access(state, F_OK) == 0)
		return;

	AUTO(agent_files_clear)
	struct agent_files files = agent_files_find(plan->agent, plan->home);
	bool settings = false, login = false;

	VEC_EACH(file, &files) {
		login |= agent_file_is_login(file);
		settings |= !agent_file_is_login(file) && !agent_file_is_shared(file, plan);
	}

	AUTO_FREE char *command =
		xasprintf("limen import-agent %s%s", plan->agent, settings ? "" : " --login");

	if (settings || login)
		compiler_note(compiler, SETUP_MISSED, command, "%s's %s on the host", plan->agent,
			      settings ? "settings, rules and MCP servers" : "login");
}

void agent_note_withheld(struct compiler *compiler)
{
	note_modules(compiler);
	note_files(compiler);
}
