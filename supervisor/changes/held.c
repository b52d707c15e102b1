#include "supervisor/changes/held.h"

#include <string.h>

#include "common/base/text.h"

/* Inside a repository's folder, at any depth, since submodules and worktrees nest theirs. */
static const char *const obeyed[] = {
	"hooks",  "config",	"config.worktree", "commondir",
	"gitdir", "alternates", "attributes",	   "git-rebase-todo",
};

/* Some file systems ignore case. */
static bool is_named(const char *component, const char *name)
{
	size_t length = strcspn(component, "/");

	return length == strlen(name) && strncasecmp(component, name, length) == 0;
}

static const char *next_component(const char *component)
{
	const char *slash = strchr(component, '/');

	return slash ? slash + 1 : NULL;
}

static bool is_obeyed(const char *component)
{
	ARRAY_EACH(name, obeyed)
		if (is_named(component, *name))
			return true;
	return false;
}

static bool holds(const struct pending *pending, const char *path, const char *end,
		  const char *name)
{
	AUTO_FREE char *sibling = xasprintf("%.*s%s", (int)(end - path), path, name);
	struct stat status;

	return folder_stat(pending->written, sibling, &status) == 0 ||
	       folder_stat(pending->host, sibling, &status) == 0;
}

bool held_back(const struct pending *pending, const char *path, mode_t mode)
{
	bool in_repository = false;

	if (S_ISDIR(mode) || (S_ISREG(mode) && text_ends_with(path, ".sample")))
		return false;
	for (const char *at = path; at; at = next_component(at)) {
		/* To git, any folder with a HEAD may be a bare repository. */
		if (is_obeyed(at) && (in_repository || holds(pending, path, at, "HEAD")))
			return true;
		if (!is_named(at, ".git"))
			continue;

		const char *rest = next_component(at);

		/* A pointer or a link can lead git to any other folder. */
		if (!rest || S_ISLNK(mode))
			return true;
		/* A branch may be called anything. */
		in_repository = !is_named(rest, "refs") && !is_named(rest, "logs");
	}
	return false;
}
