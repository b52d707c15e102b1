#include "policy/language/project.h"

#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/language/words.h"

static char *real_directory(const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/.", path);

	errno = ENOENT;
	return path[0] && access(inside, F_OK) == 0 ? realpath(path, NULL) : NULL;
}

/* Anyone can leave a .limen in such a folder. */
static bool is_shared(const char *dir)
{
	struct stat status;

	return stat(dir, &status) == 0 && (status.st_mode & S_ISVTX);
}

static char *nearest_configured(const char *cwd, const char *home)
{
	AUTO_FREE char *dir = xstrdup(cwd);

	while (!path_within(home, dir) && !is_shared(dir)) {
		if (file_mode(dir, PROJECT_FOLDER))
			return TAKE(dir);
		if (file_mode(dir, ".git"))
			break;
		path_climb(&dir);
	}
	return xstrdup(cwd);
}

static bool may_be_project(const struct policy *policy, const char *dir)
{
	return !path_within(policy->home, dir) && !is_shared(dir);
}

/* Adds dir and the folders above it, outermost first. Those in the checkout main_checkout stand for
 * their twins in worktree too; both may be NULL. */
static void add_configured(struct policy *policy, const char *dir, const char *main_checkout,
			   const char *worktree)
{
	AUTO_FREE char *parent = path_parent(dir);
	const char *rest = main_checkout ? path_below(dir, main_checkout) : NULL;

	if (!may_be_project(policy, dir))
		return;
	add_configured(policy, parent, main_checkout, worktree);
	VEC_EACH(known, &policy->outer_projects)
		if (strcmp(known->folder, dir) == 0)
			return;
	if (strcmp(dir, policy->project) != 0 && file_mode(dir, PROJECT_FOLDER))
		VEC_PUSH(&policy->outer_projects,
			 { xstrdup(dir), rest ? path_join(worktree, rest) : NULL });
}

/* Every worktree around the project counts, or `git init` in a subfolder would shed the limits. */
static void add_main_checkouts(struct policy *policy, const char *dir)
{
	AUTO_FREE char *parent = path_parent(dir);

	if (!may_be_project(policy, dir))
		return;
	add_main_checkouts(policy, parent);

	AUTO_FREE char *main_checkout = git_named_main_checkout(dir);
	AUTO_FREE char *twin =
		main_checkout ? path_join(main_checkout, path_below(policy->project, dir)) : NULL;

	if (twin)
		add_configured(policy, twin, main_checkout, dir);
}

/* A package, a submodule or a linked worktree is no way around the rules of what it belongs to. */
static void find_outer_projects(struct policy *policy)
{
	policy->repository = git_repository_find(policy->project, policy->home);
	git_list_checkouts(&policy->repository, &policy->checkouts);
	add_main_checkouts(policy, policy->project);
	add_configured(policy, policy->project, NULL, NULL);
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
	if (!policy->project)
		policy->project = nearest_configured(policy->cwd, policy->home);
	find_outer_projects(policy);
	return 0;
}
