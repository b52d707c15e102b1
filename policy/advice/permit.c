#include "policy/advice/permit.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/resolve.h"

static struct permit grant_of(enum directive_id directive, const char *operand)
{
	return (struct permit){ .directive = directive, .operand = xstrdup(operand) };
}

static bool is_loopback(const char *target)
{
	bool numeric = target[strspn(target, "0123456789.:")] == '\0';

	return (numeric && text_starts_with(target, "127.")) ||
	       text_starts_with(target, "[::1]:") || text_starts_with(target, "localhost:");
}

/* The target of a request that only lacked a rule is "HOST:PORT METHOD PATH". */
static struct permit request_grant(const char *target)
{
	const char *method = strchr(target, ' '), *path = method ? strchr(method + 1, ' ') : NULL;

	if (!path || strchr(path, '*'))
		return (struct permit){ .directive = D_NONE };
	return (struct permit){ .directive = D_HTTP,
				.operand = xasprintf("%.*s %.*s%s", (int)(path - method - 1),
						     method + 1, (int)(method - target), target,
						     path + 1) };
}

static struct permit network_grant(const struct refusal *refusal)
{
	const char *port = strrchr(refusal->target, ':');

	if (rule_opens_hosts(refusal->rule))
		return request_grant(refusal->target);
	if (refusal->rule->directive == D_NET_DENY || refusal->target[0] == '@')
		return (struct permit){ .directive = D_NONE };
	if (port && refusal->op == OP_LISTEN)
		return grant_of(D_PUBLISH, port + 1);
	if (port && is_loopback(refusal->target))
		return grant_of(D_HOST_PORT, port + 1);

	struct permit grant = grant_of(D_NET, refusal->target);

	grant.needs_filter = rule_is(refusal->rule, D_NETWORK, "off");
	grant.any_port = refusal->op == OP_RESOLVE && !refusal->port;
	if (refusal->op == OP_RESOLVE && refusal->port) {
		free(grant.operand);
		grant.operand = xasprintf("%s:%u", refusal->target, refusal->port);
	}
	return grant;
}

/* The folder in which a tool keeps its state: ".tool" or ".cache/tool". NULL if there is none. */
static char *state_folder(const struct refusal *refusal)
{
	static const char *const shared[] = { ".cache/", ".config/", ".local/share/",
					      ".local/state/" };
	const char *rest = path_below(refusal->target, refusal->home);
	size_t start = 0;

	if (!rest || rest[0] != '.')
		return NULL;
	ARRAY_EACH(prefix, shared)
		if (text_starts_with(rest, *prefix))
			start = strlen(*prefix);

	size_t end = start + strcspn(rest + start, "/");

	return rest[end] || refusal->directory ? xstrndup(rest, end) : NULL;
}

/* What is new to the sandbox may be on the host, or lack its folder there too. */
static struct permit grant_for_new(const struct refusal *refusal)
{
	AUTO_RESOLUTION struct resolution host = resolve_path(refusal->target, NULL);

	/* mkdir -p passes through a folder on the way to a write that has its own permit. */
	if (!host.error && refusal->directory && refusal->missing)
		return (struct permit){ .directive = D_NONE };
	if (host.error != ENOENT)
		return grant_of(D_RW, refusal->target);

	char *end = strchrnul(host.path + host.reached + 1, '/');
	bool deeper = *end, folder = deeper || refusal->directory;

	*end = '\0';

	AUTO_FREE char *parent = path_parent(host.path);
	bool too_wide =
		path_within(refusal->home, parent) || deeper || (folder && refusal->diverted);
	struct permit grant = grant_of(D_RW, too_wide ? host.path : parent);

	if (too_wide)
		grant.maker = folder ? "mkdir -p" : "touch";
	return grant;
}

bool rule_is_rest_of_checkout(const struct rule *rule, const char *project)
{
	/* A worktree that lies in another checkout is whole already. */
	return rule->source.kind == SOURCE_MODULE && !rule->stated && project[0] &&
	       strcmp(rule->source.name, "git-repository") == 0 &&
	       path_within(project, rule->operand) && !file_mode(project, ".git");
}

/* A file that has a rule of its own is a mount, which no right lets a program remove. */
static bool is_pinned(const struct refusal *refusal)
{
	return refusal->op == OP_DELETE && rule_is(refusal->rule, D_RO, refusal->target) &&
	       rule_was_chosen(refusal->rule);
}

static struct permit write_grant(const struct refusal *refusal)
{
	if (rule_is(refusal->rule, D_GIT_CONFIG, "read"))
		return grant_of(D_GIT_CONFIG, "write");
	if (rule_is(refusal->rule, D_CWD, "read"))
		return grant_of(D_CWD, "write");
	if (rule_is_rest_of_checkout(refusal->rule, refusal->project) &&
	    !path_within(refusal->target, refusal->project))
		return grant_of(D_USE, "whole-repository");

	AUTO_FREE char *parent = path_parent(refusal->target);
	bool new_in_home = refusal->missing && strcmp(parent, refusal->home) == 0;
	AUTO_FREE char *state = refusal->diverted || new_in_home ? state_folder(refusal) : NULL;

	if (state)
		return grant_of(D_PERSIST, state);
	if ((refusal->missing || refusal->diverted) && access(refusal->home, F_OK) == 0)
		return grant_for_new(refusal);

	/* Making or removing a name changes its folder, but the whole home is never the advice. A
	 * grant of the name itself would make it a mount, which cannot be removed. */
	if (refusal->op == OP_DELETE && path_within(refusal->home, parent))
		return (struct permit){ .directive = D_NONE };

	bool changes_folder = refusal->missing || refusal->op != OP_WRITE;

	/* A rule for the file itself outranks any for its folder. */
	if (changes_folder && !path_within(refusal->home, parent) &&
	    (!rule_is(refusal->rule, D_RO, refusal->target) || is_pinned(refusal)))
		return grant_of(D_RW, parent);
	return grant_of(D_RW, refusal->target);
}

struct permit permit_for(const struct refusal *refusal)
{
	if (refusal->target[0] != '/')
		return network_grant(refusal);
	if (refusal->op == OP_CONNECT)
		return grant_of(D_SOCKET, refusal->target);
	if (path_within(refusal->target, "/dev") && !path_within(refusal->target, "/dev/shm"))
		return grant_of(D_DEVICE, refusal->target);
	if (op_changes(refusal->op))
		return write_grant(refusal);
	if (strcmp(refusal->target, refusal->home) == 0)
		return grant_of(D_HOME, "read");
	return grant_of(D_RO, refusal->target);
}

bool permit_replaces_rule(const struct refusal *refusal)
{
	const struct rule *rule = refusal->rule;

	if (is_pinned(refusal))
		return true;
	/* The option goes on the command line, which overrules every other layer. */
	if (rule->source.kind != SOURCE_COMMAND_LINE || rule->directive == D_NONE)
		return false;

	struct permit grant = permit_for(refusal);
	AUTO_FREE char *operand = grant.operand;

	if (grant.directive == D_NONE)
		return false;
	if (directives[rule->directive].setting)
		return grant.directive == rule->directive || grant.needs_filter;
	/* Of a pattern and a path that name one file, the pattern wins. */
	return operand[0] == '/' &&
	       (strcmp(operand, rule->operand) == 0 ||
		(rule->directive == D_HIDE && !path_within(operand, rule->operand)));
}

static const char *below_home(const char *path, const char *home)
{
	return home[0] && home[1] ? path_below(path, home) : NULL;
}

static char *shell_word(const char *operand, const char *home)
{
	const char *rest = below_home(operand, home);
	bool tilde = rest && rest[0];
	AUTO_FREE char *word = text_shell_word(tilde ? rest : operand);

	return xasprintf("%s%s", tilde ? "~/" : "", word);
}

char *permit_option(const struct refusal *refusal)
{
	struct permit grant = permit_for(refusal);
	AUTO_FREE char *operand = grant.operand;

	if (grant.directive == D_NONE)
		return NULL;

	AUTO_FREE char *word = shell_word(operand, refusal->home);
	AUTO_FREE char *first = grant.maker ? xasprintf("$(%s %s) ", grant.maker, word) : NULL;

	return xasprintf("%s--%s %s%s", grant.needs_filter ? "--network filter " : first ?: "",
			 directives[grant.directive].name, word, grant.any_port ? ":'*'" : "");
}

char *permit_path_operand(const char *path, const char *home, const char *project)
{
	const char *rest =
		path_within(home, project) || !project[0] ? NULL : path_below(path, project);

	if (rest)
		return text_policy_word(rest[0] ? rest : ".");
	rest = below_home(path, home);
	if (!rest)
		return text_policy_word(path);
	if (!rest[0])
		return xstrdup("~");

	AUTO_FREE char *word = text_policy_word(rest);

	return word[0] == '"' ? xasprintf("\"~/%s", word + 1) : xasprintf("~/%s", word);
}

char *permit_line(const struct refusal *refusal)
{
	struct permit grant = permit_for(refusal);
	AUTO_FREE char *operand = grant.operand;

	if (grant.directive == D_NONE)
		return NULL;

	AUTO_FREE char *word =
		operand[0] == '/' ? permit_path_operand(operand, refusal->home, refusal->project)
				  : text_policy_word(operand);
	AUTO_FREE char *path = shell_word(operand, refusal->home);
	AUTO_FREE char *first =
		grant.maker ? xasprintf("# First: %s %s\n", grant.maker, path) : NULL;

	return xasprintf("%s%s %s%s", grant.needs_filter ? "network filter\n" : first ?: "",
			 directives[grant.directive].name, word, grant.any_port ? ":*" : "");
}
