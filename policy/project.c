#include "policy/project.h"

#include <sys/stat.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/dirs.h"
#include "policy/language/words.h"

static char *real_directory(const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/.", path);

	errno = ENOENT;
	return path[0] && access(inside, F_OK) == 0 ? realpath(path, NULL) : NULL;
}

static bool holds(const char *dir, const char *name)
{
	AUTO_FREE char *path = path_join(dir, name);
	struct stat status;

	return lstat(path, &status) == 0;
}

/* The search stops short of the home, and of shared folders where anyone can leave a .limen. */
static char *nearest_configured(const char *cwd, const char *home)
{
	AUTO_FREE char *dir = xstrdup(cwd);
	struct stat status;

	while (!path_within(home, dir) && stat(dir, &status) == 0 && !(status.st_mode & S_ISVTX)) {
		if (holds(dir, PROJECT_FOLDER))
			return TAKE(dir);
		if (holds(dir, ".git"))
			break;

		AUTO_FREE char *child = dir;

		dir = path_parent(child);
	}
	return xstrdup(cwd);
}

static char *from_environment(struct policy *policy)
{
	const char *named = getenv("PROJECT");
	char *project = named && named[0] == '/' ? real_directory(named) : NULL;

	if (project) {
		AUTO_FREE char *safe = text_escape(project);

		strings_addf(&policy->warnings, "the project is %s, from $PROJECT", safe);
	}
	return project;
}

int project_locate(struct policy *policy, const char *workdir, struct error *err)
{
	policy->home = dirs_home();
	if (!policy->home || strcmp(policy->home, "/") == 0)
		return fail(
			err, ENOENT,
			"there is no home directory; set HOME to an existing folder other than /");
	policy->cwd = getcwd(NULL, 0);
	if (!policy->cwd)
		return fail_errno(err, errno, "cannot find the current directory");

	if (workdir) {
		AUTO_FREE char *expanded = words_expand_home(workdir, policy->home);

		policy->project = real_directory(expanded);
		if (!policy->project)
			return fail_errno(err, errno, "cannot use --workdir '%s'", workdir);
	} else {
		policy->project =
			from_environment(policy) ?: nearest_configured(policy->cwd, policy->home);
	}
	return 0;
}
