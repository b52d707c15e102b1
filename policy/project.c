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

/* A search stops short of the home, and of shared folders where anyone can leave a .limen. */
static bool may_be_project(const char *dir, const char *home)
{
	struct stat status;

	return !path_within(home, dir) && stat(dir, &status) == 0 && !(status.st_mode & S_ISVTX);
}

static char *nearest_configured(const char *cwd, const char *home)
{
	AUTO_FREE char *dir = xstrdup(cwd);

	while (may_be_project(dir, home)) {
		if (holds(dir, PROJECT_FOLDER))
			return TAKE(dir);
		if (holds(dir, ".git"))
			break;

		AUTO_FREE char *child = dir;

		dir = path_parent(child);
	}
	return xstrdup(cwd);
}

/* With an empty .limen or .git in a subfolder, a sandbox could shed the rules above unnoticed. */
static void warn_of_outer_config(struct policy *policy)
{
	AUTO_FREE char *dir = xstrdup(policy->project);

	while (!holds(dir, PROJECT_FOLDER "/config")) {
		AUTO_FREE char *child = dir;

		dir = path_parent(child);
		if (!may_be_project(dir, policy->home))
			return;
	}
	if (strcmp(dir, policy->project) == 0)
		return;

	AUTO_FREE char *line = xasprintf("the rules in %s/" PROJECT_FOLDER
					 " do not apply, since %s counts as a project of its own; "
					 "choose one with --workdir, or run 'limen init' here",
					 dir, policy->project);
	AUTO_FREE char *safe = text_escape(line);

	strings_add(&policy->warnings, safe);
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
		policy->project = from_environment(policy);
	}
	if (!policy->project) {
		policy->project = nearest_configured(policy->cwd, policy->home);
		warn_of_outer_config(policy);
	}
	return 0;
}
