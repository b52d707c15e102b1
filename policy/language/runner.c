#include "policy/language/runner.h"

#include <string.h>

#include "common/base/path.h"

static const char *const runners[][3] = {
	{ "npx" },  { "npm", "exec" }, { "pnpx" }, { "pnpm", "dlx" },	    { "yarn", "dlx" },
	{ "bunx" }, { "bun", "x" },    { "uvx" },  { "uv", "tool", "run" }, { "pipx", "run" },
};

/* The runners' options whose value is a word of its own. */
static const char *const valued[] = {
	"-p", "--package", "--registry", "--cache", "--prefix",	   "--from", "--with",
	"-w", "--python",  "--index",	 "-i",	    "--index-url", "--spec", "--pip-args",
};

static bool takes_value(const char *option)
{
	ARRAY_EACH(known, valued)
		if (strcmp(*known, option) == 0)
			return true;
	return false;
}

/* The words after the runner's own, or NULL if the command is no runner. */
static char *const *skip_runner(char *const *words)
{
	ARRAY_EACH(runner, runners) {
		size_t i = 0;

		while (i < ARRAY_SIZE(*runner) && (*runner)[i] && words[i] &&
		       strcmp((*runner)[i], i ? words[i] : path_name(words[0])) == 0)
			i++;
		if (i == ARRAY_SIZE(*runner) || !(*runner)[i])
			return words + i;
	}
	return NULL;
}

char *runner_subject(char *const *words)
{
	char *const *rest = skip_runner(words);

	while (rest && *rest && **rest == '-')
		rest += rest[1] && takes_value(*rest) ? 2 : 1;
	/* NAME@npm:OTHER and NAME@URL fetch something else under a known name. */
	if (!rest || !*rest || !**rest || strchr(*rest, ':'))
		return xstrdup(path_name(words[0]));
	return xstrndup(*rest, 1 + strcspn(*rest + 1, "@=<>~["));
}
