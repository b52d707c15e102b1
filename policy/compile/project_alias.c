/* A replay finds its project under the recorded path too, so that output that holds the path stays
 * the same. The path comes from a record, which may come from anywhere. */
#include <limits.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"

static bool is_clean(const char *path)
{
	AUTO_FREE char *simple = path_simplify(path);

	return path[0] && path[1] && strlen(path) < PATH_MAX / 2 && strcmp(path, simple) == 0;
}

static bool is_free(const struct plan *plan, const char *path)
{
	enum right right = plan_region(plan, path)->right;

	if ((right != RIGHT_SCRATCH && right != RIGHT_THROWAWAY && right != RIGHT_ABSENT) ||
	    path_within(path, INSIDE_DIR) || path_within(path, "/dev"))
		return false;
	VEC_EACH(mount, &plan->mounts) {
		bool is_folder = mount->kind == MOUNT_TMPFS || mount->kind == MOUNT_DIR ||
				 mount->kind == MOUNT_SEAL;

		if (path_within(mount->path, path) ||
		    (!is_folder && path_within(path, mount->path)))
			return false;
	}
	return true;
}

void project_alias_add(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;
	const char *path = compiler->policy->project_alias;
	const char *below = path_below(plan->cwd, plan->project);

	if (!path || !below || !is_clean(path) || !is_free(plan, path))
		return;

	struct mount link = { .kind = MOUNT_SYMLINK,
			      .source = xstrdup(plan->project),
			      .path = xstrdup(path),
			      .rule = plan_region(plan, plan->project)->rule };
	struct mount *slot = VEC_PUSH(&plan->mounts, link);

	/* Before its folder turns read-only. */
	for (; slot > plan->mounts.items && slot[-1].kind == MOUNT_SEAL; slot--)
		slot[0] = slot[-1];
	*slot = link;
	VEC_EACH(variable, &plan->environment) {
		if (text_starts_with(*variable, "PWD=")) {
			free(*variable);
			*variable = xasprintf("PWD=%s%s%s", path, below[0] ? "/" : "", below);
		}
	}
}
