#include "policy/git/repository.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "policy/git/config.h"
#include "policy/git/pointer.h"

enum {
	FOLDER_LIMIT = 256, /* a sandbox can make any number of them */
};

static bool same(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

char *git_worktree_checkout(const char *folder)
{
	AUTO_FREE char *pointer = git_pointer_follow(folder, "gitdir");

	if (!pointer || !same(path_name(pointer), ".git"))
		return NULL;

	AUTO_FREE char *checkout = path_parent(pointer);
	AUTO_FREE char *back = git_pointer_follow(checkout, ".git");

	return same(back, folder) ? TAKE(checkout) : NULL;
}

char *git_worktree_common(const char *folder)
{
	AUTO_FREE char *named = git_pointer_follow(folder, "commondir");
	AUTO_FREE char *worktrees = path_parent(folder);
	AUTO_FREE char *common = path_parent(worktrees);

	return same(path_name(worktrees), "worktrees") && same(named, common) ? TAKE(common) : NULL;
}

/* A submodule's way back is a setting, which `git sparse-checkout` moves to the second file. */
static char *configured_checkout(const char *folder)
{
	AUTO(git_config_clear) struct git_config config = { 0 };
	bool whole = git_config_read(folder, "config", &config) &&
		     git_config_read(folder, "config.worktree", &config);
	const char *named = whole ? git_config_get(&config, "core.worktree") : NULL;
	AUTO_FREE char *path = named ? path_join(folder, named) : NULL;

	return path ? realpath(path, NULL) : NULL;
}

static struct git_repository examine(const char *top)
{
	struct git_repository found = { .top = xstrdup(top) };
	bool plain = S_ISDIR(file_mode(top, ".git"));

	found.folder = plain ? path_join(top, ".git") : git_pointer_follow(top, ".git");
	if (!found.folder || !file_mode(found.folder, "HEAD")) {
		free(TAKE(found.folder));
		return found;
	}

	char *common = plain ? NULL : git_worktree_common(found.folder);
	AUTO_FREE char *back = plain	? xstrdup(top)
			       : common ? git_worktree_checkout(found.folder)
					: configured_checkout(found.folder);

	found.common = common ?: xstrdup(found.folder);
	found.trusted = same(back, top) && file_mode(found.common, "objects");
	return found;
}

struct git_repository git_repository_find(const char *start, const char *home)
{
	AUTO_FREE char *folder = xstrdup(start);

	while (!path_within(home, folder) && !(file_mode(folder, "") & S_ISVTX)) {
		if (file_mode(folder, ".git"))
			return examine(folder);
		path_climb(&folder);
	}
	return (struct git_repository){ 0 };
}

void git_repository_clear(struct git_repository *repository)
{
	free(repository->top);
	free(repository->folder);
	free(repository->common);
}

void git_list_folders(const char *folder, const char *name, struct strings *paths)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_CLOSEDIR DIR *dir = S_ISDIR(file_mode(folder, name)) ? opendir(path) : NULL;
	const struct dirent *entry;

	while (dir && paths->count < FOLDER_LIMIT && (entry = folder_next(dir)))
		if (entry->d_type == DT_DIR)
			strings_addf(paths, "%s/%s", path, entry->d_name);
}

void git_list_checkouts(const struct git_repository *repository, struct strings *checkouts)
{
	AUTO(strings_clear) struct strings folders = { 0 };

	if (!repository->trusted)
		return;

	AUTO_FREE char *first = same(path_name(repository->common), ".git")
					? path_parent(repository->common)
					: xstrdup(repository->top);

	strings_add(checkouts, first);
	if (!same(first, repository->top))
		strings_add(checkouts, repository->top);
	git_list_folders(repository->common, "worktrees", &folders);
	VEC_EACH(folder, &folders) {
		AUTO_FREE char *checkout = git_worktree_checkout(*folder);

		if (checkout && !same(checkout, repository->top))
			strings_add(checkouts, checkout);
	}
}

char *git_named_main_checkout(const char *checkout)
{
	char named[PATH_MAX];
	size_t size;
	AUTO_FREE char *bytes = git_file_read(checkout, ".git", sizeof(named), &size);

	if (!bytes || !git_pointer_parse(bytes, size, GIT_POINTER_CHECKOUT, named))
		return NULL;

	AUTO_FREE char *path = path_join(checkout, named);
	char *end = strstr(path, "/.git/worktrees/");

	if (end)
		*end = '\0';
	return end ? realpath(path, NULL) : NULL;
}
