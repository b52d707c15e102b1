#include "policy/plan/proxy_plan.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/table.h"
#include "common/base/text.h"
#include "common/base/variables.h"

enum {
	SHORTEST_CONCEALED = 8
};

void proxy_plan_clear(struct proxy_plan *proxy)
{
	VEC_EACH(secret, &proxy->secrets) {
		free(secret->name);
		free(secret->value);
		strings_clear(&secret->command);
	}
	free(proxy->secrets.items);
	strings_clear(&proxy->withheld);
	free(proxy->roots);
	free(proxy->bundle_path);
	free(proxy->bundle);
	free(proxy->user_bundles);
	strings_clear(&proxy->named_by_settings);
}

/* It is no secret, and the same in every run, since agents store what they were given. The number
 * keeps one stand-in from being the start of another. */
char *secret_stand_in(const char *name, const char *value)
{
	/* Programs tell kinds of key apart by these, which say nothing about any one key. */
	static const char *const kinds[] = {
		"sk-ant-oat01-", "sk-ant-api03-", "sk-proj-", "sk-",  "github_pat_",
		"ghp_",		 "gho_",	  "ghu_",     "ghs_", "glpat-",
		"npm_",		 "hf_",		  "xoxb-",
	};
	const char *kind = "";

	ARRAY_EACH(prefix, kinds)
		if (!kind[0] && value && text_starts_with(value, *prefix))
			kind = *prefix;
	return xasprintf("%slimen_stand_in_%s_%016" PRIx64, kind, name,
			 table_hash(name, strlen(name), 0));
}

bool secret_is_in(const char *text, const char *value)
{
	return strlen(value) >= SHORTEST_CONCEALED && strstr(text, value);
}

static char *replace_all(const char *text, const char *value, const char *stand_in)
{
	char *replaced;
	size_t size;
	FILE *out = must_alloc(open_memstream(&replaced, &size));

	for (const char *at; (at = strstr(text, value)); text = at + strlen(value))
		fprintf(out, "%.*s%s", (int)(at - text), text, stand_in);
	fputs(text, out);
	fclose(out);
	return replaced;
}

char *secrets_conceal(const char *text, const struct strings *withheld,
		      const struct strings *variables)
{
	char *concealed = xstrdup(text);

	VEC_EACH(entry, withheld) {
		const char *value = strchr(*entry, '=') + 1;

		if (!secret_is_in(concealed, value))
			continue;

		AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));
		AUTO_FREE char *unset = secret_stand_in(name, value), *before = concealed;

		concealed = replace_all(before, value, variables_get(variables, name) ?: unset);
	}
	return concealed;
}
