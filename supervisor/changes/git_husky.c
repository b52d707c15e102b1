/* husky writes its hooks again at every `npm install`, so there a write says nothing. The folder is
 * read before and after the run, and only a difference is an alert. Its files are untrusted. */
#include <string.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/sandbox/feature.h"

enum {
	HOOK_LIMIT = 16 << 10,
	MOST_HOOKS = 64,
};

struct hook {
	char *name, *text; /* text is NULL if it could not be read */
	size_t size;
	mode_t mode;
};

struct hooks {
	struct hook *items;
	size_t count, capacity;
	bool partial;
};

struct husky {
	struct hooks before;
	program_id writer; /* of the latest change */
};

static void hooks_clear(struct hooks *hooks)
{
	VEC_EACH(hook, hooks) {
		free(hook->name);
		free(hook->text);
	}
	free(hooks->items);
}

/* Links are followed, as git would. */
static struct hook read_hook(int folder, const char *name)
{
	struct hook hook = { .name = xstrdup(name) };
	struct stat status;

	if (fstatat(folder, name, &status, 0) < 0 || !S_ISREG(status.st_mode))
		return hook;

	AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (file_read_fd(fd, HOOK_LIMIT, &hook.text, &hook.size) == 0 &&
	    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		hook.mode = status.st_mode;
	return hook;
}

static struct hooks read_hooks(const char *folder)
{
	struct hooks hooks = { 0 };
	AUTO_CLOSEDIR DIR *dir = opendir(folder);
	const struct dirent *entry = NULL;

	while (dir && (entry = folder_next(dir)) && hooks.count < MOST_HOOKS)
		VEC_PUSH(&hooks, read_hook(dirfd(dir), entry->d_name));
	hooks.partial = !dir || entry;
	return hooks;
}

static const struct hook *find(const struct hooks *hooks, const char *name)
{
	VEC_EACH(hook, hooks)
		if (strcmp(hook->name, name) == 0)
			return hook;
	return NULL;
}

static bool is_same(const struct hook *a, const struct hook *b)
{
	return a && a->text && b->text && a->mode == b->mode && a->size == b->size &&
	       memcmp(a->text, b->text, a->size) == 0;
}

static bool is_wanted(const struct plan *plan)
{
	return plan->husky_folder;
}

static int prepare(void *state, struct run_context *run, UNUSED struct error *err)
{
	((struct husky *)state)->before = read_hooks(run->plan->husky_folder);
	return 0;
}

static void on_access(void *state, struct run_context *run, const struct access *access)
{
	if (op_changes(access->op) && path_within(access->target, run->plan->husky_folder))
		((struct husky *)state)->writer = access->program;
}

static void raise_alert(const struct husky *husky, struct run_context *run, enum op op,
			const char *name)
{
	AUTO_FREE char *path = path_join(run->plan->husky_folder, name);
	struct judgement judgement = { VERDICT_ALLOWED, LEVEL_ALERT,
				       plan_region(run->plan, path)->rule, "a git hook" };

	audit_access(run->audit, &(struct access){ .op = op,
						   .target = path,
						   .judgement = judgement,
						   .program = husky->writer });
}

static void finish(void *state, struct run_context *run, UNUSED struct error *err)
{
	const struct husky *husky = state;
	AUTO(hooks_clear) struct hooks after = read_hooks(run->plan->husky_folder);

	VEC_EACH(hook, &after)
		if (!is_same(find(&husky->before, hook->name), hook))
			raise_alert(husky, run, OP_WRITE, hook->name);
	VEC_EACH(hook, &husky->before)
		if (!after.partial && !find(&after, hook->name))
			raise_alert(husky, run, OP_DELETE, hook->name);
	if (after.partial)
		raise_alert(husky, run, OP_WRITE, "");
}

static void close_husky(void *state, UNUSED struct error *err)
{
	hooks_clear(&((struct husky *)state)->before);
}

const struct feature git_husky_feature = {
	.size = sizeof(struct husky),
	.wanted = is_wanted,
	.prepare = prepare,
	.accessed = on_access,
	.finish = finish,
	.close = close_husky,
};
