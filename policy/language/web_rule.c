#include "policy/language/web_rule.h"

#include <ctype.h>
#include <http_parser.h>

#include "common/base/text.h"
#include "policy/language/url_path.h"
#include "policy/language/words.h"

#define BLANKS " \t"

static int parse_host(enum directive_id id, const char *text, struct net_pattern *ret,
		      struct error *err)
{
	int r = net_pattern_parse(text, ret, err);

	if (r < 0)
		return r;
	if (ret->kind == NET_ANY || (ret->kind == NET_RANGE && ret->prefix < 128) ||
	    (ret->kind == NET_SUBDOMAINS && !strchr(ret->name, '.')))
		return fail(err, EINVAL,
			    "'%s' is too many hosts for '%s'; write a name, '*.example.com' or "
			    "one address",
			    text, directives[id].name);
	if (net_pattern_is_loopback(ret) && ret->port <= 0)
		return fail(err, EINVAL, "'%s' is the host's loopback; name one port, as in '%s'",
			    text, "localhost:8443");
	return 0;
}

static bool is_variable(const char *word)
{
	return word[0] && !word[operand_variable_length(word)];
}

static int add_secret(struct web_rules *list, const char *name, char *rest, unsigned rule,
		      struct error *err)
{
	const char *host = strtok_r(NULL, BLANKS, &rest);

	/* The operand is not repeated: somebody may have put the value there. */
	if (!is_variable(name) || !host)
		return fail(err, EINVAL,
			    "'secret' takes a variable's name, then the hosts that get its value, "
			    "as in 'GH_TOKEN api.github.com'");
	for (; host; host = strtok_r(NULL, BLANKS, &rest)) {
		struct net_pattern pattern;
		int r = parse_host(D_SECRET, host, &pattern, err);

		if (r < 0)
			return r;
		pattern.port = pattern.port ?: 443;
		VEC_PUSH(list, { D_SECRET, pattern, xstrdup(name), NULL, rule });
	}
	return 0;
}

static int check_path(const char *path, struct error *err)
{
	const char *star = strchr(path, '*');
	/* "/.*" is the start of names such as /.well-known. */
	AUTO_FREE char *example =
		xasprintf("%.*s%s", (int)strcspn(path, "*"), path, star ? "x" : "");

	if (star && star[1])
		return fail(err, EINVAL, "'%s': a * can only come last in a path", path);
	if (strchr(path, '?'))
		return fail(err, EINVAL, "'%s' has a query; rules go by the path alone", path);
	for (const char *at = path; *at; at++)
		if (!isascii(*at))
			return fail(err, EINVAL, "'%s' is not ASCII; write it with %%XX, as sent",
				    path);
	if (!url_path_is_plain(example))
		return fail(err, EINVAL,
			    "'%s' would match nothing; write it without '..', '.', '//', '\\', "
			    "'#' or a lone '%%'",
			    path);
	return 0;
}

/* The proxy's parser knows no others. */
static int check_method(const char *method, struct error *err)
{
#define METHOD_NAME(number, name, text) #text,
	static const char *const known[] = { HTTP_METHOD_MAP(METHOD_NAME) };

	if (strcmp(method, "*") == 0 || name_index(known, ARRAY_SIZE(known), method) >= 0)
		return 0;
	if (strpbrk(method, ",|/"))
		return fail(err, EINVAL, "'%s' is more than one method; give each its own rule",
			    method);
	return fail(err, EINVAL, "'%s' is not a method; write one such as GET or POST, or *",
		    method);
}

static int add_http(struct web_rules *list, char *method, char *rest, unsigned rule,
		    struct error *err)
{
	const char *place = strtok_r(NULL, BLANKS, &rest);

	for (char *letter = method; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	if (!place || strtok_r(NULL, BLANKS, &rest))
		return fail(err, EINVAL,
			    "'http' takes one method or *, then a host with a path, as in "
			    "'GET api.github.com/repos/*'");
	if (strstr(place, "://"))
		return fail(err, EINVAL, "'%s' is a URL; leave out its scheme, as in '%s'", place,
			    strstr(place, "://") + 3);

	const char *path = strchrnul(place, '/');
	AUTO_FREE char *host = xstrndup(place, (size_t)(path - place));
	struct net_pattern pattern;

	if (!*path)
		return fail(err, EINVAL, "'%s' has no path; for all of them, write '%s/*'", place,
			    place);

	int r = check_method(method, err) ?: parse_host(D_HTTP, host, &pattern, err) ?: check_path(path, err);

	if (r == 0)
		VEC_PUSH(list,
			 { D_HTTP, pattern, xstrdup(method), url_path_normalise(path), rule });
	return r;
}

int web_rules_add(struct web_rules *list, enum directive_id id, const char *operand, unsigned rule,
		  struct error *err)
{
	AUTO_FREE char *copy = xstrdup(operand);
	char *rest, *first = strtok_r(copy, BLANKS, &rest) ?: strchr(copy, '\0');

	return id == D_SECRET ? add_secret(list, first, rest, rule, err)
			      : add_http(list, first, rest, rule, err);
}

void web_rules_clear(struct web_rules *list)
{
	VEC_EACH(rule, list) {
		free(rule->name);
		free(rule->path);
	}
	free(list->items);
	*list = (struct web_rules){ 0 };
}

int operand_web_rule(const struct reader *reader UNUSED, struct statement *statement,
		     struct error *err)
{
	AUTO(web_rules_clear) struct web_rules checked = { 0 };

	return web_rules_add(&checked, statement->id, statement->operand, 0, err);
}

int operand_secret_from(const struct reader *reader, struct statement *statement, struct error *err)
{
	if (reader->untrusted)
		return fail(err, EPERM,
			    "'secret-from' runs a command outside the sandbox, so a project cannot "
			    "ask for it; move it to your own config or the command line");

	struct strings *words = &statement->words;
	int r = words_split(statement->operand, reader->home, words, NULL, err);

	if (r < 0)
		return r;
	if (words->count < 2 || !is_variable(words->items[0]) || !words->items[1][0])
		return fail(err, EINVAL,
			    "'secret-from' takes a variable's name, then a command, as in "
			    "'GH_TOKEN gh auth token'");
	/* The arguments may hold the value, so only words has them from here on. */
	free(statement->operand);
	free(statement->written);
	statement->operand = xasprintf("%s %s ***", words->items[0], words->items[1]);
	statement->written = xstrdup(statement->operand);
	return 0;
}

bool statement_passes_key(const struct statement *statement)
{
	static const char *const endings[] = { "_KEY", "_TOKEN", "_SECRET", "_PASSWORD" };

	if (statement->id != D_ENV || !statement_in_module(statement) ||
	    !is_variable(statement->operand))
		return false;
	ARRAY_EACH(ending, endings)
		if (text_ends_with(statement->operand, *ending))
			return true;
	return strstr(statement->operand, "_BEARER_TOKEN_");
}
