#include "supervisor/record/sensitive.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/plan/marks.h"

#define VARIABLES "a file of secret variables"
#define PRIVATE_KEY "a private key"

/* The first row that matches decides. Every read comes by here, so each has a cheap first test. */
static const struct {
	const char *start, *end, *holds;
} names[] = {
	{ ".env", ".example", NULL },
	{ ".env", ".sample", NULL },
	{ ".env", ".template", NULL },
	{ ".env", ".dist", NULL },
	{ ".env", NULL, VARIABLES },
	{ ".env.", "", VARIABLES },
	{ ".envrc", NULL, VARIABLES },
	{ ".dev.vars", NULL, VARIABLES },
	{ ".netrc", NULL, "a login token" },
	{ ".git-credentials", NULL, "a login token" },
	{ ".pypirc", NULL, "a registry token" },
	{ "id_rsa", NULL, "an SSH key" },
	{ "id_dsa", NULL, "an SSH key" },
	{ "id_ecdsa", NULL, "an SSH key" },
	{ "id_ed25519", NULL, "an SSH key" },
	{ "", ".key", PRIVATE_KEY },
	{ "", "key.pem", PRIVATE_KEY },
	{ "", "private.pem", PRIVATE_KEY },
	{ "", ".p12", PRIVATE_KEY },
	{ "", ".pfx", PRIVATE_KEY },
	{ "", ".jks", PRIVATE_KEY },
	{ "", ".ppk", PRIVATE_KEY },
	{ "", ".tfstate", "cloud credentials" },
	{ "service-account", ".json", "cloud credentials" },
};

const char *sensitive_by_name(const char *path)
{
	const char *name = path_name(path);
	size_t length = strlen(name);

	if (strcmp(name, "environ") == 0 && fnmatch("/proc/[0-9]*", path, 0) == 0)
		return "another process's environment";
	if (strcmp(name, "mem") == 0 && fnmatch("/proc/[0-9]*", path, 0) == 0)
		return "another process's memory";
	for (size_t i = 0; length && i < ARRAY_SIZE(names); i++) {
		const char *start = names[i].start, *end = names[i].end;

		if (start[0] ? start[0] != name[0] : end[strlen(end) - 1] != name[length - 1])
			continue;
		if (end ? text_starts_with(name, start) && text_ends_with(name, end)
			: strcmp(name, start) == 0)
			return path_within(path, "/usr") ? NULL : names[i].holds;
	}
	return NULL;
}

const char *sensitive_in_plan(const struct plan *plan, const struct region *region,
			      const char *path, bool by_command)
{
	const char *holds = sensitive_by_name(path);
	size_t matched;

	/* Elsewhere, what has a secret's name is limen's stand-in for it, or the run's own. */
	if (holds || !right_is_visible(region->right) || (region->host && !by_command))
		return holds;
	/* The run's own state, with its caches, lies among the records and the other agents'. */
	if (!region->host && plan->rules.items[region->rule].directive == D_AGENT)
		return NULL;

	const struct mark *mark = marks_find(plan->secrets, path, &matched);

	return mark && (!region->host || !path[matched]) ? mark->note : NULL;
}
