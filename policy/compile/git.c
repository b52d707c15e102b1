/* The project's repository: what git needs beyond the project, and what the host's git would run
 * if the sandbox could change it. */
#include "policy/compile/git.h"

#include <fnmatch.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/git/repository.h"
#include "policy/language/words.h"
#include "policy/plan/marks.h"

#define MODULE "git-repository"

enum {
	/* Each costs three mounts. In the others, a change is an alert instead of an error. */
	PROTECTED_SUBMODULES = 8,
};

void claims_add_repository(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	enum right project = claim_at(compiler, policy->project)->right;
	static const struct git_repository none;
	const struct git_repository *repository =
		right_is_visible(project) ? &policy->repository : &none;

	compiler->repository = repository;
	if (!repository->folder || !policy_uses(policy, MODULE))
		return;
	if (!repository->trusted) {
		if (!compiler_shows(compiler, repository->folder))
			compiler_warn(compiler, (unsigned)compiler->plan->settings[D_CWD],
				      "leaves out %s: .git names it, but it does not name this "
				      "checkout; try 'git worktree repair', or grant it with --rw",
				      repository->folder);
		return;
	}
	/* `git worktree prune`, which `git gc` runs, would delete those that it cannot see. */
	VEC_EACH(checkout, &policy->checkouts)
		if (!policy->hermetic || strcmp(*checkout, repository->top) == 0)
			claims_imply(compiler, *checkout, RIGHT_READ, MODULE);
	if (path_within(repository->common, policy->project))
		return;
	claims_imply(compiler, repository->common,
		     project == RIGHT_WRITE ? RIGHT_WRITE : RIGHT_READ, MODULE);
	tree_insert(&compiler->writable, repository->common)->value = compiler;
}

/* A path that is missing cannot be mounted on, so there the mark must do. */
static void protect(struct compiler *compiler, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, target.path);

	if (plan_value(compiler->plan, D_GIT_CONFIG) == GIT_CONFIG_WRITE ||
	    now->right != RIGHT_WRITE || claim_substitute(now) ||
	    strcmp(now->path, target.path) == 0)
		return;
	if (!target.links.count && text_starts_with(name, "config"))
		strings_add(&compiler->plan->git_configs, path);
	if (target.error || target.links.count)
		marks_add(&compiler->plan->executed, path, "", "a file that steers the host's git");
	if (target.error || path_within(compiler->policy->project, target.path))
		return;

	struct claim *claim = claim_new(compiler, NULL, RIGHT_READ, &target);

	claim->rule = (unsigned)compiler->plan->settings[D_GIT_CONFIG];
	claim->layer = GUARD_LAYER;
	claim_place(compiler, claim);
}

static void protect_folder(struct compiler *compiler, const char *folder)
{
	static const char *const names[] = { "config", "config.worktree", "commondir", "hooks" };
	AUTO_FREE char *hooks = path_join(folder, "hooks");

	ARRAY_EACH(name, names)
		protect(compiler, folder, *name);
	marks_add(&compiler->plan->executed, hooks, "*", "a git hook");
	marks_add(&compiler->plan->executed, hooks, "*.sample", "");
}

/* A submodule's name may hold slashes, and it may have submodules of its own. */
static void protect_submodules(struct compiler *compiler, const char *common)
{
	AUTO(strings_clear) struct strings folders = { 0 };
	int left = PROTECTED_SUBMODULES;

	git_list_folders(common, "modules", &folders);
	for (size_t i = 0; i < folders.count && left > 0; i++) {
		const char *folder = folders.items[i];
		AUTO_FREE char *head = path_join(folder, "HEAD");
		bool is_repository = access(head, F_OK) == 0;

		if (is_repository)
			protect_folder(compiler, folder);
		left -= is_repository;
		git_list_folders(folder, is_repository ? "modules" : "", &folders);
	}
}

/* Worktrees inside the project are the sandbox's to work in and to remove. */
static void protect_worktrees(struct compiler *compiler)
{
	const struct git_repository *repository = compiler->repository;
	AUTO(strings_clear) struct strings folders = { 0 };

	git_list_folders(repository->common, "worktrees", &folders);
	VEC_EACH(folder, &folders) {
		AUTO_FREE char *checkout = git_worktree_checkout(*folder);

		if (strcmp(*folder, repository->folder) == 0) {
			protect(compiler, *folder, "commondir");
			protect(compiler, *folder, "gitdir");
			protect(compiler, *folder, "config.worktree");
		} else if (checkout && claim_at(compiler, checkout)->right != RIGHT_WRITE) {
			protect(compiler, *folder, "");
		}
	}
}

bool git_has_read_only_worktree(const struct compiler *compiler)
{
	const struct strings *checkouts = &compiler->policy->checkouts;

	if (!compiler->repository->top ||
	    plan_value(compiler->plan, D_GIT_CONFIG) == GIT_CONFIG_WRITE)
		return false;
	for (size_t i = 1; i < checkouts->count; i++)
		if (strcmp(checkouts->items[i], compiler->repository->top) != 0 &&
		    claim_at(compiler, checkouts->items[i])->right != RIGHT_WRITE)
			return true;
	return false;
}

/* Hooks and settings that the configuration takes from elsewhere are often tracked files, which a
 * checkout has to be able to change. */
void git_mark_named(struct compiler *compiler, const struct git_setting *setting)
{
	const struct git_repository *repository = compiler->repository;
	bool hooks = strcmp(setting->key, "core.hookspath") == 0;

	if (!hooks && strcmp(setting->key, "include.path") != 0 &&
	    fnmatch("includeif.*.path", setting->key, 0) != 0)
		return;

	const char *base = hooks ? repository->top : repository->common;
	AUTO_FREE char *named = words_expand_home(setting->value, compiler->policy->home);
	AUTO_FREE char *path = path_join(base ?: compiler->policy->project, named);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (!path_within(compiler->policy->project, target.path) &&
	    !path_within(target.path, "/dev"))
		marks_add(&compiler->plan->executed, target.path, "",
			  hooks ? "a git hook" : "a file that steers the host's git");
}

/* What husky generates is judged by its contents: see supervisor/changes/git_husky.c. */
static void leave_husky_unmarked(struct compiler *compiler, const char *named)
{
	if (!named || named[0] == '/' || !text_ends_with(named, "/_"))
		return;

	AUTO_FREE char *path = path_join(compiler->repository->top, named);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (target.error || target.links.count || !S_ISREG(file_mode(target.path, "husky.sh")) ||
	    !path_within(target.path, compiler->policy->project) ||
	    claim_at(compiler, target.path)->right != RIGHT_WRITE)
		return;
	compiler->plan->husky_folder = xstrdup(target.path);
	marks_add(&compiler->plan->executed, target.path, "*", "");
}

static void mark_named_files(struct compiler *compiler)
{
	AUTO(git_config_clear) struct git_config config = { 0 };

	git_config_read(compiler->repository->common, "config", &config);
	VEC_EACH(setting, &config)
		git_mark_named(compiler, setting);
	leave_husky_unmarked(compiler, git_config_get(&config, "core.hookspath"));
}

void claims_protect_repository(struct compiler *compiler)
{
	const struct git_repository *repository = compiler->repository;

	if (!repository->folder)
		return;
	if (repository->trusted)
		compiler->plan->git_folder = xstrdup(repository->common);
	protect_folder(compiler, repository->common);
	protect_submodules(compiler, repository->common);
	if (strcmp(repository->folder, repository->common) != 0)
		protect_submodules(compiler, repository->folder);
	protect_worktrees(compiler);
	if (!path_within(repository->folder, repository->top))
		protect(compiler, repository->top, ".git");
	mark_named_files(compiler);
}
