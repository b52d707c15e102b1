/* Which modules load unasked. Only the table is read here; a module is parsed when it loads. */
#include <limits.h>

#include "common/base/path.h"
#include "common/base/program.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/language/module.h"
#include "policy/language/runner.h"
#include "policy/language/words.h"

static bool exists(const char *operand, const char *home)
{
	AUTO_FREE char *path = NULL;
	struct error unset;

	unset.text[0] = '\0';
	return words_operand(operand, home, &path, NULL, &unset) == 0 && access(path, F_OK) == 0;
}

static bool is_on_path(const char *name)
{
	char path[PATH_MAX];

	for (const char *at = getenv("PATH") ?: "", *end; *at; at = end + (*end == ':')) {
		end = strchrnul(at, ':');
		/* Under WSL these are Windows's programs, and each lookup takes milliseconds. */
		if (at[0] != '/' || strncmp(at, "/mnt/c/", strlen("/mnt/c/")) == 0)
			continue;
		snprintf(path, sizeof(path), "%.*s/%s", (int)(end - at), at, name);
		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}

/* For a name as common as `agent`. */
static bool leads_to(const struct policy *policy, const char *operand)
{
	const char *command = policy->command.items[0];
	AUTO_FREE char *start = xasprintf("%s=", path_name(command));

	if (!text_starts_with(operand, start))
		return false;

	AUTO_FREE char *found = strchr(command, '/')
					? program_in(policy->cwd, command)
					: program_search(getenv("PATH") ?: "", command);
	AUTO_FREE char *real = found ? realpath(found, NULL) : NULL;

	return real && strcmp(path_name(real), operand + strlen(start)) == 0;
}

static bool goes_with(const struct modules *modules, const struct statements *chosen,
		      const char *operand)
{
	AUTO_FREE char *module = xstrndup(operand, strcspn(operand, ":"));
	const char *value = getenv(operand + strlen(module) + 1) ?: "";

	if (!value[0] || strcmp(value, "0") == 0 || strcasecmp(value, "false") == 0)
		return false;
	if (strings_has(&modules->settled, module))
		return policy_uses(modules->policy, module);
	VEC_EACH(use, chosen)
		if (strcmp(use->operand, module) == 0)
			return true;
	return false;
}

static bool holds(const struct modules *modules, const struct statements *chosen,
		  const char *subject, const char *condition, const char *operand)
{
	const struct policy *policy = modules->policy;

	if (strcmp(condition, "link") == 0)
		return leads_to(policy, operand);
	if (strcmp(condition, "with") == 0)
		return goes_with(modules, chosen, operand);
	if (strcmp(condition, "command") == 0)
		return strcmp(subject, operand) == 0;
	if (strcmp(condition, "exists") == 0)
		return exists(operand, policy->home);
	if (strcmp(condition, "program") == 0)
		return !policy->hermetic && is_on_path(operand);
	return strcmp(condition, "always") == 0 || !policy->hermetic;
}

int modules_automatic(const struct modules *modules, struct statements *list, struct error *err)
{
	AUTO_FREE char *subject = runner_subject(modules->policy->command.items);
	AUTO_FREE char *table = xstrdup(shipped_text("", "automatic"));
	const char *chosen = "";
	char *rest = table;
	int r = 0;

	for (const char *row[3]; r == 0 && shipped_next_row(&rest, row, ARRAY_SIZE(row));) {
		AUTO_FREE char *operands = xstrdup(row[2]);
		char *next = operands;

		while (next && strcmp(chosen, row[0]) != 0) {
			if (!holds(modules, list, subject, row[1], strsep(&next, " ")))
				continue;

			struct reader reader = { .kind = SOURCE_MODULE,
						 .name = row[0],
						 .origin = ORIGIN_SHIPPED_MODULE };

			chosen = row[0];
			r = statements_add(list, &reader, 0, D_USE, chosen, chosen, err);
		}
	}
	return r;
}
