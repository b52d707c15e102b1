#include "policy/judge/git_config.h"

#include <fnmatch.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/host/resolve.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

struct row {
	const char *pattern, *values;
};

struct trial {
	const struct plan *plan;
	const struct git_config *old, *new;
	VEC(struct row) rows;
};

bool git_config_is_gated(const struct plan *plan, const char *path)
{
	return strings_has(&plan->git_configs, path);
}

bool git_hook_is_gated(const struct plan *plan, const char *path, const char *exe)
{
	static const char *const names[] = { "pre-push", "post-checkout", "post-commit",
					     "post-merge" };

	if (!exe || strcmp(path_name(exe), "git-lfs") != 0 ||
	    name_index(names, ARRAY_SIZE(names), path_name(path)) < 0)
		return false;

	const struct region *region = plan_region(plan, path);
	AUTO_FREE char *hooks = path_parent(path);

	return region->rule == (unsigned)plan->settings[D_GIT_CONFIG] &&
	       strcmp(region->path, hooks) == 0 && strcmp(path_name(hooks), "hooks") == 0;
}

/* A push to a folder runs that repository's hooks, so no run may be able to write it. */
static bool is_safe_folder(const struct plan *plan, const char *path)
{
	AUTO_RESOLUTION struct resolution target = resolve_path(path, NULL);
	AUTO_FREE char *suffixed = xasprintf("%s.git", target.path);

	VEC_EACH(link, &target.links)
		if (plan_region(plan, link->path)->right == RIGHT_WRITE)
			return false;
	return !target.error && plan_region(plan, target.path)->right != RIGHT_WRITE &&
	       plan_region(plan, suffixed)->right != RIGHT_WRITE;
}

static bool is_remote(const struct git_config *config, const char *name)
{
	AUTO_FREE char *key = xasprintf("remote.%s.url", name);

	return git_config_get(config, key);
}

/* git takes a name that is no remote's for a folder. In mid-rename, the old name is still in use.
 */
static bool is_plain_address(const struct trial *trial, const char *key, const char *value)
{
	const struct plan *plan = trial->plan;
	static const char *const transports[] = { "https://", "http://", "ssh://", "git://" };
	const char *end = value + strspn(value, NAME_BYTES "@");

	/* A remote that is renamed keeps its address. */
	VEC_EACH(known, trial->old)
		if (fnmatch("remote.*url", key, 0) == 0 &&
		    fnmatch("remote.*url", known->key, 0) == 0 && strcmp(known->value, value) == 0)
			return true;
	ARRAY_EACH(transport, transports)
		if (text_starts_with(value, *transport))
			return value[strlen(*transport)] != '-';
	if (text_starts_with(value, "file:///"))
		return !strchr(value, '%') && is_safe_folder(plan, value + strlen("file://"));
	if (value[0] == '/')
		return is_safe_folder(plan, value);
	/* host:path goes over ssh, but NAME::ADDRESS and NAME://ADDRESS run git-remote-NAME. */
	if (*end == ':')
		return end > value && value[0] != '-' && end[1] != ':' &&
		       !text_starts_with(end, "://");
	return !*end && !text_ends_with(key, "url") &&
	       (strcmp(value, ".") == 0 || is_remote(trial->new, value) ||
		is_remote(trial->old, value));
}

static bool is_harmless(const struct trial *trial, const struct git_setting *setting)
{
	VEC_EACH(row, &trial->rows) {
		if (row->pattern[0] != setting->key[0] ||
		    fnmatch(row->pattern, setting->key, 0) != 0)
			continue;
		if (strcmp(row->values, "address") == 0)
			return is_plain_address(trial, setting->key, setting->value);
		if (strcmp(row->values, "update") == 0)
			return setting->value[0] != '!';
		if (row->values[0] == '=')
			return strcmp(row->values + 1, setting->value) == 0;
		return strcmp(row->values, "any") == 0;
	}
	return false;
}

static const struct git_setting *next_guarded(const struct trial *trial,
					      const struct git_config *config, size_t *at)
{
	while (*at < config->count)
		if (!is_harmless(trial, &config->items[(*at)++]))
			return &config->items[*at - 1];
	return NULL;
}

/* An address may go, even one that could not be added. A hook in the folder that its name then
 * stands for is an alert. */
static bool may_go(const struct git_setting *setting)
{
	return text_ends_with(setting->key, "url") || text_ends_with(setting->key, "remote") ||
	       strcmp(setting->key, "remote.pushdefault") == 0;
}

/* All other settings must be the same, and in the same order, since the last of a key wins. */
static const char *first_difference(const struct trial *trial, const struct git_config *old,
				    const struct git_config *new)
{
	size_t i = 0, j = 0;
	const struct git_setting *is = next_guarded(trial, new, &j);

	for (const struct git_setting *was; (was = next_guarded(trial, old, &i));) {
		if (is && strcmp(was->key, is->key) == 0 && strcmp(was->value, is->value) == 0)
			is = next_guarded(trial, new, &j);
		else if (!may_go(was))
			return is && !git_config_get(old, is->key) ? is->key : was->key;
	}
	return is ? is->key : NULL;
}

const char *judge_git_config(const struct plan *plan, const struct git_config *old,
			     const struct git_config *new)
{
	AUTO_FREE char *table = xasprintf("%s%s", shipped_text("catalogue", "git-changes"),
					  shipped_text("catalogue", "git-preferences"));
	struct trial trial = { plan, old, new, { 0 } };
	char *rest = table;

	for (const char *row[2]; shipped_next_row(&rest, row, ARRAY_SIZE(row));)
		VEC_PUSH(&trial.rows, { row[0], row[1] });

	const char *key = first_difference(&trial, old, new);

	free(trial.rows.items);
	return key;
}
