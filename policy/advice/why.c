#include "policy/advice/why.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "policy/judge/files.h"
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

/* A lookup in the sandbox ends at the first link that is not there. */
static char *name_inside(const struct plan *plan, const struct resolution *resolution)
{
	VEC_EACH(link, &resolution->links) {
		if (link_is_inside(plan, link->path))
			continue;

		AUTO_FREE char *name = xasprintf("%s/%s", link->path, link->rest);
		AUTO_FREE char *tidy = path_simplify(name);

		return xstrdup(path_within(tidy, link->path) ? tidy : link->path);
	}
	return xstrdup(resolution->path);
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

/* Some fresh places are meant to be used, so it matters what they and the host hold. Elsewhere the
 * answer is for a file of this name, whether or not there is one. */
static bool is_denied(const struct plan *plan, const struct region *region,
		      const struct explanation *found, bool inside)
{
	bool there = !found->path[strlen(region->path)] ||
		     (found->stand_in && !inside && access(found->stand_in, F_OK) == 0);
	struct attempt attempt = {
		.op = OP_READ,
		.path = found->path,
		.inside = there ? PRESENCE_FILE : PRESENCE_MISSING,
		.on_host = inside || found->missing ? PRESENCE_MISSING : PRESENCE_FILE,
	};

	if (plan->rules.items[region->rule].directive == D_HIDE ||
	    (!region->host && region->right != RIGHT_SCRATCH))
		return !judge_allows(plan, region, OP_READ);
	return judge_path(plan, region, &attempt).verdict == VERDICT_DENIED;
}

struct explanation explain_path(const struct plan *plan, const char *path, bool inside)
{
	AUTO_RESOLUTION struct resolution resolution =
		inside ? resolve_path_if(path, is_in_plain_sight, plan) : resolve_path(path, NULL);
	char *name = inside ? xstrdup(resolution.path) : name_inside(plan, &resolution);
	struct region region = *plan_region(plan, name);
	const struct mark *hiding = plan_hiding_mark(plan, &region, name);
	const struct mark *secret = marks_find(plan->secrets, name, NULL);
	struct explanation found = {
		.path = name,
		.missing = resolution.error == ENOENT,
		.socket = !resolution.error && S_ISSOCK(resolution.status.st_mode),
		.policy = is_policy_file(plan, name),
		.secret = secret ? secret->note : NULL,
	};

	/* A plan has no mask for what was missing, and the one inside has none at all. */
	if (hiding && !hiding->dormant) {
		found.unmasked = !inside && right_is_visible(region.right);
		region.rule = hiding->rule;
		region.host = NULL;
		if (right_is_visible(region.right))
			region.right = RIGHT_MASKED;
	} else if (region.host) {
		found.stand_in = path_join(region.host, path_below(name, region.path));
	} else if (region.right == RIGHT_SCRATCH && is_standard_device(name)) {
		region.right = RIGHT_DEVICE;
	}
	found.rule = region.rule;
	found.denied = is_denied(plan, &region, &found, inside);
	found.writable = !found.denied && judge_allows(plan, &region, OP_WRITE);
	found.right = found.denied && (region.host || region.right == RIGHT_SCRATCH) ? RIGHT_ABSENT
										     : region.right;
	found.locked = !inside && judge_allows(plan, &region, OP_READ) && access(name, R_OK) < 0 &&
		       errno == EACCES;
	return found;
}

void explanation_clear(struct explanation *explanation)
{
	free(explanation->path);
	free(explanation->stand_in);
}
