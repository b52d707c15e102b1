#include "supervisor/sense/repositories.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/table.h"
#include "common/base/text.h"
#include "policy/git/config.h"
#include "policy/git/pointer.h"
#include "policy/git/repository.h"

#define RUNS "git configuration that runs a program"
#define UNREADABLE "git configuration that limen cannot check"
#define REDIRECTS "a pointer that sends git to other hooks and configuration"

enum {
	CHANGE_LIMIT = 4096,
};

struct change {
	UT_hash_handle hh;
	program_id program;
	unsigned rule;
	bool alerted; /* by its name alone */
	char path[];
};

struct repositories {
	struct change *changes;
	bool overflowed;
};

struct inspection {
	const struct repositories *repositories;
	const struct change *change;
	struct audit *audit;
};

struct repositories *repositories_new(void)
{
	return xcalloc(1, sizeof(struct repositories));
}

void repositories_free(struct repositories *repositories)
{
	if (repositories)
		TABLE_CLEAR(repositories->changes, free);
	free(repositories);
}

static struct change *find(const struct repositories *repositories, const char *path)
{
	struct change *change;

	HASH_FIND_STR(repositories->changes, path, change);
	return change;
}

static void remember(struct repositories *repositories, const char *path, const struct change *how)
{
	struct change *change = find(repositories, path);

	if (!change && HASH_COUNT(repositories->changes) >= CHANGE_LIMIT) {
		repositories->overflowed = true;
		return;
	}
	if (!change) {
		change = xcalloc(1, sizeof(*change) + strlen(path) + 1);
		memcpy(change->path, path, strlen(path));
		HASH_ADD_STR(repositories->changes, path, change);
	}
	change->program = how->program;
	change->rule = how->rule;
	change->alerted = how->alerted;
}

/* X.git, or a submodule's or worktree's folder in one. */
static bool could_be_git_folder(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	return text_ends_with(path, ".git") || text_ends_with(parent, ".git/worktrees") ||
	       strstr(path, ".git/modules/") ||
	       fnmatch("*.git/worktrees/*/modules/*", path, 0) == 0;
}

/* A push to a folder runs its hooks, whatever it is called. Whether it is a repository shows later.
 */
static bool is_of_bare_repository(const char *path)
{
	const char *name = path_name(path);

	return !strstr(path, "/node_modules/") && !strchr(name, '.') &&
	       (strcmp(name, "config") == 0 ||
		(name - path > 7 && text_starts_with(name - 7, "/hooks/")));
}

static bool is_of_interest(const char *path)
{
	static const char *const names[] = { "config", "config.worktree", "commondir", "hooks" };

	if (!strstr(path, ".git/"))
		return text_ends_with(path, ".git") || is_of_bare_repository(path);

	AUTO_FREE char *parent = path_parent(path);

	ARRAY_EACH(name, names)
		if (strcmp(path_name(path), *name) == 0)
			return could_be_git_folder(parent);
	if (text_ends_with(path, ".git"))
		return true;
	return text_ends_with(parent, "/hooks") && is_of_interest(parent);
}

static void remember_access(struct repositories *repositories, const struct plan *plan,
			    const struct access *access)
{
	const struct region *region = plan_region(plan, access->target);

	if (access->judgement.verdict == VERDICT_ALLOWED && region->right == RIGHT_WRITE &&
	    !region->host && plan->rules.items[region->rule].directive != D_AGENT)
		remember(repositories, access->target,
			 &(struct change){ .program = access->program,
					   .rule = region->rule,
					   .alerted = access->judgement.level == LEVEL_ALERT });
}

void repositories_note(struct repositories *repositories, const struct plan *plan,
		       const struct access *access)
{
	if (access->op == OP_WRITE && is_of_interest(access->target))
		remember_access(repositories, plan, access);
}

void repositories_note_move(struct repositories *repositories, const struct plan *plan,
			    const char *from, const struct access *to)
{
	struct change *change = repositories->changes;

	for (size_t left = HASH_COUNT(change); left > 0; left--, change = change->hh.next) {
		const char *rest = path_below(change->path, from);
		AUTO_FREE char *moved = rest && *rest ? path_join(to->target, rest) : NULL;

		if (moved)
			remember(repositories, moved, change);
	}
	if (could_be_git_folder(to->target))
		remember_access(repositories, plan, to);
}

static void raise_alert(const struct inspection *inspection, const char *folder, const char *name,
			const char *reason)
{
	AUTO_FREE char *path = path_join(folder, name);
	const struct change *own = find(inspection->repositories, path);

	/* A file that was written by itself has a turn of its own. */
	if (own && (own->alerted || own != inspection->change))
		return;
	audit_access(inspection->audit,
		     &(struct access){ .op = OP_WRITE,
				       .target = path,
				       .judgement = { VERDICT_ALLOWED, LEVEL_ALERT,
						      inspection->change->rule, reason },
				       .program = inspection->change->program });
}

static void inspect_config(const struct inspection *inspection, const char *folder,
			   const char *name)
{
	AUTO(git_config_clear) struct git_config config = { 0 };
	bool whole = git_config_read(folder, name, &config);

	VEC_EACH(setting, &config) {
		/* `git submodule init` copies words such as "none" here; only "!" runs anything. */
		if (text_starts_with(setting->key, "submodule.") && setting->value[0] != '!')
			continue;
		if (git_key_runs_program(setting->key))
			return raise_alert(inspection, folder, name, RUNS);
	}
	if (!whole)
		raise_alert(inspection, folder, name, UNREADABLE);
}

static void inspect_hooks(const struct inspection *inspection, const char *folder, const char *name)
{
	AUTO_FREE char *hooks = path_join(folder, name);

	if (S_ISLNK(file_mode(folder, name)))
		return raise_alert(inspection, folder, name, REDIRECTS);

	AUTO_CLOSEDIR DIR *dir = opendir(hooks);

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (!strchr(entry->d_name, '.'))
			raise_alert(inspection, hooks, entry->d_name, "a git hook");
}

static void inspect_commondir(const struct inspection *inspection, const char *folder,
			      const char *name)
{
	AUTO_FREE char *common = git_worktree_common(folder);

	if (file_mode(folder, name) && !(common && could_be_git_folder(common)))
		raise_alert(inspection, folder, name, REDIRECTS);
}

static const struct {
	const char *name;
	void (*inspect)(const struct inspection *, const char *folder, const char *name);
} parts[] = {
	{ "config", inspect_config },
	{ "config.worktree", inspect_config },
	{ "commondir", inspect_commondir },
	{ "hooks", inspect_hooks },
};

/* A branch may be called config or hooks/x. */
static bool is_a_ref(const char *path)
{
	for (const char *at = path; (at = strstr(at + 1, "/refs/"));) {
		AUTO_FREE char *folder = xstrndup(path, (size_t)(at - path));

		if (could_be_git_folder(folder) && file_mode(folder, "HEAD") && !strstr(at, ".git"))
			return true;
	}
	return false;
}

static void inspect_change(const struct inspection *inspection)
{
	const char *path = inspection->change->path, *name = path_name(path);
	AUTO_FREE char *parent = path_parent(path);
	mode_t mode = file_mode(path, "");
	AUTO_FREE char *top = strcmp(name, "config") == 0 ? xstrdup(parent) : path_parent(parent);

	if (is_a_ref(path) || (!strstr(path, ".git") && !file_mode(top, "HEAD")))
		return;
	ARRAY_EACH(part, parts)
		if (strcmp(part->name, name) == 0)
			return part->inspect(inspection, parent, name);
	if (S_ISDIR(mode) && file_mode(path, "HEAD")) {
		ARRAY_EACH(part, parts)
			part->inspect(inspection, path, part->name);
	} else if (mode && !S_ISDIR(mode) && strcmp(name, ".git") == 0) {
		/* Anywhere else, a later run could write the configuration unnoticed. */
		AUTO_FREE char *folder = git_pointer_follow(parent, name);

		if (!folder || !could_be_git_folder(folder))
			raise_alert(inspection, parent, name, REDIRECTS);
	} else if (mode && text_ends_with(parent, "/hooks") && !strchr(name, '.')) {
		raise_alert(inspection, parent, name, "a git hook");
	}
}

void repositories_inspect(const struct repositories *repositories, struct audit *audit)
{
	for (const struct change *change = repositories->changes; change; change = change->hh.next)
		inspect_change(&(struct inspection){ repositories, change, audit });
	if (repositories->overflowed)
		audit_blind_spot(audit, "git configuration in more repositories than limen checks");
}
