#include "supervisor/record/shell_text.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

static bool is_shell(const char *exe, const struct strings *argv)
{
	static const char *const shells[] = { "sh",   "bash", "dash", "zsh", "ksh",  "mksh",
					      "yash", "ash",  "fish", "csh", "tcsh", "nu" };
	const char *name = path_name(exe);

	if (strcmp(name, "busybox") == 0 && argv->count)
		name = path_name(argv->items[0]);

	AUTO_FREE char *stem = xstrndup(name, strcspn(name, "-.0123456789"));

	return name_index(shells, ARRAY_SIZE(shells), stem) >= 0;
}

const char *shell_text_find(const char *exe, const struct strings *argv)
{
	bool has_text = false;
	size_t i = 1;

	if (!is_shell(exe, argv))
		return NULL;
	for (; i < argv->count && (argv->items[i][0] == '-' || argv->items[i][0] == '+'); i++) {
		const char *option = argv->items[i];

		if (strcmp(option, "--") == 0) {
			i++;
			break;
		}
		if (option[1] == '-') {
			i += strcmp(option, "--rcfile") == 0 || strcmp(option, "--init-file") == 0;
			continue;
		}
		has_text |= option[0] == '-' && strchr(option, 'c');
		i += strpbrk(option, "oO") != NULL;
	}
	return has_text && i < argv->count ? argv->items[i] : NULL;
}

/* The model's text follows the first `before`, if `sign` comes ahead of that. */
static const struct wrapping {
	const char *agent, *sign, *before;
	const char *after; /* what follows it, unless the text was cut */
	bool is_quoted;
} wrappings[] = {
	{ "claude", "/shell-snapshots/snapshot-", " && eval ", "&& pwd -P >", true },
	{ "claude", "\\builtin ", " && eval ", "&& pwd -P >", true },
	{ "gemini", "shopt -u promptvars ", "' EXIT\n", "\n)\n__code=$?", false },
};

static bool may_be(const char *agent, const char *wanted)
{
	return strcmp(agent, wanted) == 0 || strcmp(agent, "default") == 0;
}

bool shell_text_is_prelude(const char *text, const char *agent)
{
	return may_be(agent, "codex") &&
	       (text_starts_with(text, "__CODEX_SNAPSHOT_") ||
		(text_starts_with(text, "if . '") && strstr(text, "/shell_snapshots/")));
}

/* Takes the quotes off the word at *text, which may have been cut, and steps over it. */
static char *unquote(const char **text)
{
	char *word = xstrdup(*text), *end = word, quote = 0;
	const char *at = *text;

	for (; *at && (quote || *at != ' '); at++) {
		if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("$`\"\\", at[1]))))
			*end++ = *++at;
		else if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote = (char)(quote ? 0 : *at);
		else
			*end++ = *at;
	}
	*end = '\0';
	*text = at;
	return word;
}

static char *take_inner(const char *inner, const struct wrapping *wrapping, bool is_cut)
{
	if (wrapping->is_quoted) {
		AUTO_FREE char *word = unquote(&inner);

		return (!*inner && is_cut) || strstr(inner, wrapping->after) ? TAKE(word) : NULL;
	}

	size_t length = strlen(inner);

	for (const char *found = inner; (found = strstr(found, wrapping->after)); found++)
		length = (size_t)(found - inner);
	return xstrndup(inner, length);
}

char *shell_text_unwrap(const char *text, const char *agent, bool is_cut)
{
	ARRAY_EACH(wrapping, wrappings) {
		const char *found = strstr(text, wrapping->before),
			   *sign = strstr(text, wrapping->sign);

		if (!may_be(agent, wrapping->agent) || !found || !sign || sign > found)
			continue;

		char *inner = take_inner(found + strlen(wrapping->before), wrapping, is_cut);

		if (inner)
			return inner;
	}
	return xstrdup(text);
}
