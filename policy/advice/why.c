#include "policy/advice/why.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/language/policy.h"
#include "policy/plan/marks.h"

static bool link_is_inside(const struct plan *plan, const char *path)
{
	const struct region *region = plan_region(plan, path);

	if (right_is_visible(region->right))
		return !region->host;
	VEC_EACH(mount, &plan->mounts)
		if (mount->kind == MOUNT_SYMLINK && strcmp(mount->path, path) == 0)
			return true;
	return false;
}

/* Looking at a hidden path from inside would be a finding, and a hint could tell that it exists. */
static bool is_in_plain_sight(const void *plan, const char *path)
{
	return link_is_inside(plan, path) && !plan_hiding_mark(plan, plan_region(plan, path), path);
}

static bool never(const void *context, const char *path)
{
	(void)context, (void)path;
	return false;
}

/* A lookup in the sandbox ends at the first link that is not there. */
static char *name_inside(const struct plan *plan, const struct resolution *resolution)
{
	VEC_EACH(link, &resolution->links) {
		if (link_is_inside(plan, link->path))
			continue;

		AUTO_FREE char *name = xasprintf("%s/%s", link->path, link->rest);
		AUTO_RESOLUTION struct resolution tidy = resolve_path_if(name, never, NULL);

		return xstrdup(path_within(tidy.path, link->path) ? tidy.path : link->path);
	}
	return xstrdup(resolution->path);
}

/* Some fresh places are meant to be used, so only a file of the host makes them a denial. */
static bool is_denied(const struct plan *plan, const struct explanation *explanation,
		      const struct region *region, bool inside)
{
	bool on_host = !inside && !explanation->missing;

	if (plan->rules.items[explanation->rule].directive == D_HIDE)
		return true;
	if (strcmp(explanation->path, region->path) == 0 &&
	    (explanation->stand_in || explanation->right == RIGHT_SCRATCH))
		return false;
	if (explanation->stand_in)
		return (inside || access(explanation->stand_in, F_OK) < 0) &&
		       (on_host || explanation->secret);
	if (explanation->right == RIGHT_SCRATCH)
		return on_host;
	return !right_is_visible(explanation->right);
}

/* What bubblewrap puts into a fresh /dev. */
static bool is_standard_device(const char *path)
{
	static const char *const devices[] = { "/dev/null",   "/dev/zero",    "/dev/full",
					       "/dev/random", "/dev/urandom", "/dev/tty",
					       "/dev/ptmx",   "/dev/pts" };

	ARRAY_EACH(device, devices)
		if (path_within(path, *device))
			return true;
	return false;
}

static bool is_policy_file(const struct plan *plan, const char *path)
{
	AUTO_FREE char *local = path_join(plan->project, PROJECT_FOLDER);
	AUTO_FREE char *global = dirs_path(DIR_CONFIG, plan->home, "");
	const char *rest = path_below(path, local) ?: path_below(path, global);

	return rest && !text_starts_with(rest, "ssh");
}

struct explanation explain_path(const struct plan *plan, const char *path, bool inside)
{
	AUTO_RESOLUTION struct resolution resolution =
		inside ? resolve_path_if(path, is_in_plain_sight, plan) : resolve_path(path, NULL);
	char *name = inside ? xstrdup(resolution.path) : name_inside(plan, &resolution);
	const struct region *region = plan_region(plan, name);
	const struct mark *hiding = plan_hiding_mark(plan, region, name);
	const struct mark *secret = marks_find(plan->secrets, name, NULL);
	struct explanation explanation = {
		.path = name,
		.right = region->right,
		.rule = region->rule,
		.missing = resolution.error == ENOENT,
		.directory = !resolution.error && S_ISDIR(resolution.status.st_mode),
		.socket = !resolution.error && S_ISSOCK(resolution.status.st_mode),
		.secret = secret ? secret->note : NULL,
	};

	if (hiding && !hiding->dormant) {
		explanation.rule = hiding->rule;
		explanation.unmasked = !inside && right_is_visible(region->right);
		if (right_is_visible(region->right))
			explanation.right = RIGHT_MASKED;
	} else if (region->host) {
		explanation.stand_in = path_join(region->host, path_below(name, region->path));
	} else if (region->right == RIGHT_SCRATCH && is_standard_device(name)) {
		explanation.right = RIGHT_DEVICE;
	}
	explanation.denied = is_denied(plan, &explanation, region, inside);
	explanation.locked = !inside && !explanation.denied && right_is_visible(region->right) &&
			     !region->host && access(name, R_OK) < 0 && errno == EACCES;
	explanation.policy = is_policy_file(plan, name);
	if (inside && explanation.denied)
		explanation.directory = false;
	return explanation;
}

void explanation_clear(struct explanation *explanation)
{
	free(explanation->path);
	free(explanation->stand_in);
}
