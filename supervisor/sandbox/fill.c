#include "supervisor/sandbox/fill.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/detached.h"
#include "supervisor/sandbox/visit.h"

struct filling {
	const struct plan *plan;
	int mount_namespace;
	VEC(int) trees; /* one for each mount: see detached_for() */
};

bool mount_is_frame(const struct mount *mount)
{
	return mount->kind == MOUNT_PROC || mount->kind == MOUNT_DEV ||
	       (mount->kind != MOUNT_SEAL && path_within(INSIDE_HELPERS, mount->path));
}

/* A mount can be copied only within its own namespace, so this takes a private copy of ours. */
static int make_trees(struct filling *filling)
{
	if (unshare(CLONE_NEWNS) < 0)
		return -errno;

	AUTO_CLOSE int host = open("/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int scratch = detached_tmpfs(0755);
	int r = detached_attach(scratch, host);

	VEC_EACH(mount, &filling->plan->mounts) {
		if (r >= 0)
			r = mount_is_frame(mount) ? 0 : detached_for(mount, host, scratch);
		VEC_PUSH(&filling->trees, r);
	}
	return r < 0 ? r : 0;
}

static int add_mount(int top, const struct mount *mount, int tree)
{
	AUTO_CLOSE int place =
		place_provide(top, mount->path, place_for(mount, tree), place_make, NULL);

	if (mount->kind == MOUNT_SEAL)
		return detached_set_writable(place, false);
	return tree ? detached_attach(tree, place) : place < 0 ? place : 0;
}

static int fill(void *argument)
{
	struct filling *filling = argument;
	int r = make_trees(filling);

	if (r == 0 && setns(filling->mount_namespace, CLONE_NEWNS) < 0)
		r = -errno;

	AUTO_CLOSE int top = open("/", O_PATH | O_CLOEXEC);
	const struct mount *mounts = filling->plan->mounts.items;

	for (size_t i = 0; r == 0 && i < filling->trees.count; i++)
		if (!mount_is_frame(&mounts[i]))
			r = add_mount(top, &mounts[i], filling->trees.items[i]);
	return r;
}

int fill_frame(const struct plan *plan, int mount_namespace)
{
	struct filling filling = { .plan = plan, .mount_namespace = mount_namespace };
	AUTO_CLOSE int user_namespace = ioctl(mount_namespace, NS_GET_USERNS);
	int r = user_namespace < 0 ? -errno : visit(user_namespace, -1, fill, &filling);

	VEC_EACH(tree, &filling.trees)
		if (*tree > 0)
			close(*tree);
	free(filling.trees.items);
	return r;
}
