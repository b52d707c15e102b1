/* The file rules of macOS sandbox-exec profiles. What limen cannot honour is skipped if that
 * leaves the sandbox tighter (an allow), and refused if it would leave it looser (a deny). */
#include <ctype.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/parse.h"

enum token {
	TOKEN_END,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_WORD,
	TOKEN_STRING,
};

struct parser {
	const struct reader *reader;
	struct statements *list;
	struct strings *warnings;
	struct error *err;
	int result;

	const char *next;
	unsigned line;
	size_t depth;
	enum token token;
	VEC(char) text; /* of a word or string */
};

struct action {
	bool allow, read, write;
};

static void skip_space(struct parser *parser)
{
	for (const char *at; *(at = parser->next);) {
		if (*at == ';') {
			parser->next += strcspn(at, "\r\n");
		} else if (isspace((unsigned char)*at)) {
			parser->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
			parser->next++;
		} else {
			break;
		}
	}
}

static enum token read_string(struct parser *parser)
{
	for (parser->next++; *parser->next != '"'; parser->next++) {
		if (*parser->next == '\\' && parser->next[1] && strchr("\\\"", parser->next[1]))
			parser->next++;
		if (!*parser->next)
			return TOKEN_END;
		parser->line += *parser->next == '\n';
		VEC_PUSH(&parser->text, *parser->next);
	}
	parser->next++;
	return TOKEN_STRING;
}

static enum token advance(struct parser *parser)
{
	skip_space(parser);
	parser->text.count = 0;
	if (!*parser->next) {
		parser->token = TOKEN_END;
	} else if (*parser->next == '(') {
		parser->token = TOKEN_OPEN;
		parser->depth++;
		parser->next++;
	} else if (*parser->next == ')') {
		parser->token = TOKEN_CLOSE;
		parser->depth -= parser->depth > 0;
		parser->next++;
	} else if (*parser->next == '"') {
		parser->token = read_string(parser);
	} else {
		parser->token = TOKEN_WORD;
		for (size_t left = strcspn(parser->next, "()\"; \t\r\n\f\v"); left; left--)
			VEC_PUSH(&parser->text, *parser->next++);
	}
	VEC_PUSH(&parser->text, '\0');
	return parser->token;
}

static bool at_word(const struct parser *parser, const char *word)
{
	return parser->token == TOKEN_WORD && strcasecmp(parser->text.items, word) == 0;
}

static void skip_to_depth(struct parser *parser, size_t depth)
{
	while (parser->depth > depth && parser->token != TOKEN_END)
		advance(parser);
}

static void unsupported(struct parser *parser, bool harmless, const char *what)
{
	AUTO_FREE char *source = reader_source(parser->reader, parser->line);
	AUTO_FREE char *message = xasprintf("%s: skipped a rule for '%.60s'", source, what);
	AUTO_FREE char *safe = text_escape(message);

	if (harmless)
		strings_addf(parser->warnings, "%s, which has no counterpart in limen", safe);
	else
		parser->result = fail(parser->err, EINVAL,
				      "%s: limen cannot enforce '%.60s'; it takes file-read* and "
				      "file-write* with literal, subpath, home-literal or "
				      "home-subpath",
				      source, what);
}

static void add(struct parser *parser, enum directive_id id, enum manner manner, const char *path)
{
	AUTO_FREE char *written = path_abbreviate(path, parser->reader->home);
	int r = statements_add(parser->list, parser->reader, parser->line, id, path, written,
			       parser->err);

	if (r < 0)
		parser->result = r;
	else
		parser->list->items[parser->list->count - 1].manner = manner;
}

static void add_rule(struct parser *parser, struct action action, bool literal, const char *path)
{
	enum manner manner = literal ? MANNER_ALLOW_LITERAL : MANNER_ALLOW;

	if (!action.allow && (action.read || action.write))
		add(parser, action.read ? D_HIDE : D_RO, MANNER_DENY, path);
	if (action.allow && action.read)
		add(parser, D_RO, manner, path);
	if (action.allow && action.write)
		add(parser, D_RW, manner, path);
}

/* "/x", or (string-append HOME_DIR "/x"). NULL for anything else. The caller frees it. */
static char *read_path(struct parser *parser)
{
	if (advance(parser) == TOKEN_STRING)
		return xstrdup(parser->text.items);
	if (parser->token != TOKEN_OPEN || !advance(parser) || !at_word(parser, "string-append") ||
	    !advance(parser) || !at_word(parser, "HOME_DIR") || advance(parser) != TOKEN_STRING)
		return NULL;

	AUTO_FREE char *path = xasprintf("%s%s", parser->reader->home, parser->text.items);

	return advance(parser) == TOKEN_CLOSE ? TAKE(path) : NULL;
}

/* (subpath "/x"), from just after its opening parenthesis. */
static void read_filter(struct parser *parser, struct action action)
{
	advance(parser);

	bool in_home = at_word(parser, "home-literal") || at_word(parser, "home-subpath");
	bool literal = at_word(parser, "home-literal") || at_word(parser, "literal");
	bool known = in_home || literal || at_word(parser, "subpath");
	AUTO_FREE char *name = xstrdup(parser->text.items);
	AUTO_FREE char *given = known ? read_path(parser) : NULL;

	if (!given) {
		unsupported(parser, action.allow, name);
		return;
	}

	AUTO_FREE char *path = xasprintf("%s%s%s", in_home ? parser->reader->home : "",
					 in_home && given[0] != '/' ? "/" : "", given);

	if (path[0] != '/')
		parser->result = fail(parser->err, EINVAL,
				      "%s:%u: '%s' takes an absolute path; for one in the home, "
				      "use home-literal or home-subpath",
				      parser->reader->name, parser->line, name);
	else if (advance(parser) == TOKEN_CLOSE)
		add_rule(parser, action, literal, path);
	else if (parser->token != TOKEN_END)
		unsupported(parser, action.allow, "several paths in one filter");
}

/* Linux has nothing that these could allow or deny. */
static bool is_macos_service(const char *operation)
{
	static const char *const starts[] = { "mach", "iokit", "appleevent", "user-preference",
					      "lsopen" };

	ARRAY_EACH(start, starts)
		if (text_starts_with(operation, *start))
			return true;
	return false;
}

/* (allow OPERATION... FILTER...), from just after the allow or deny. */
static void read_rule(struct parser *parser, struct action action)
{
	AUTO_FREE char *part_of_read = NULL;
	AUTO_FREE char *part_of_write = NULL;
	bool filtered = false;

	while (advance(parser) == TOKEN_WORD) {
		const char *word = parser->text.items;
		bool all = at_word(parser, "file*");
		bool read =
			all || at_word(parser, "file-read*") || at_word(parser, "file-read-data");
		bool write = all || at_word(parser, "file-write*");
		char **part = text_starts_with(word, "file-read-")    ? &part_of_read
			      : text_starts_with(word, "file-write-") ? &part_of_write
								      : NULL;

		action.read |= read;
		action.write |= write;
		/* The folders on the way to a grant can always be passed through. */
		if (read || write || (action.allow && at_word(parser, "file-read-metadata")))
			continue;
		if (!part)
			unsupported(parser, action.allow || is_macos_service(word), word);
		else if (!*part)
			*part = xstrdup(word);
	}
	if (part_of_read && !action.read)
		unsupported(parser, action.allow, part_of_read);
	if (part_of_write && !action.write && (action.allow || !action.read))
		unsupported(parser, action.allow, part_of_write);
	if (!action.read && !action.write)
		return;
	for (; parser->token == TOKEN_OPEN && parser->result != -E2BIG; advance(parser)) {
		read_filter(parser, action);
		skip_to_depth(parser, 1);
		filtered = true;
	}
	if (parser->token == TOKEN_END || parser->result == -E2BIG)
		return;
	if (!filtered || parser->token != TOKEN_CLOSE)
		unsupported(parser, action.allow, "a rule without a path filter");
}

static void read_form(struct parser *parser)
{
	unsigned line = parser->line;

	advance(parser);
	if (at_word(parser, "allow") || at_word(parser, "deny"))
		read_rule(parser, (struct action){ .allow = at_word(parser, "allow") });
	else if (!at_word(parser, "version") && parser->token != TOKEN_END)
		unsupported(parser, false, parser->text.items);
	skip_to_depth(parser, 0);
	if (parser->depth > 0)
		parser->result = fail(parser->err, EINVAL,
				      "%s:%u: this rule never ends; a ')' or '\"' is missing",
				      parser->reader->name, line);
}

int parse_sandbox_exec(const struct reader *reader, const char *text, struct statements *list,
		       struct strings *warnings, struct error *err)
{
	struct parser parser = {
		.reader = reader,
		.list = list,
		.warnings = warnings,
		.err = err,
		.next = text,
		.line = 1,
	};

	for (skip_space(&parser); *parser.next && parser.result != -E2BIG; skip_space(&parser)) {
		if (advance(&parser) != TOKEN_OPEN) {
			parser.result = fail(err, EINVAL,
					     "%s:%u: expected a rule in parentheses, or a comment "
					     "after ';'",
					     reader->name, parser.line);
			break;
		}
		read_form(&parser);
	}
	free(parser.text.items);
	return parser.result;
}
