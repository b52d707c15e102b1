/* The sandbox may change its own folders at any moment, and another one the host's. So every path
 * is opened without following a link, and each source is checked to be the file that was planned.
 * All of it runs in the user namespace that owns the sandbox's mounts; see sandbox/visit.h. */
#include "supervisor/live/mounts.h"

#include <linux/magic.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/statfs.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/sandbox/detached.h"
#include "supervisor/sandbox/visit.h"

/* A detached tree, and a descriptor for its place in the sandbox. */
struct graft {
	const char *path;
	int tree, place;
};

struct live_mounts {
	const struct amendment *amendment;
	int user_namespace, mount_namespace;
	VEC(struct graft) roots, kept;
	VEC(dev_t) our_tmpfs; /* in the scaffold, where a missing mount point may be made */
	const char *failed;   /* the path that an error is about */
};

static int open_root(void)
{
	int fd = open("/", O_PATH | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static struct place place_of(int tree)
{
	return place_for(&(struct mount){ .kind = MOUNT_BIND }, tree);
}

static void note_tmpfs(struct live_mounts *mounts, int tree)
{
	struct stat status;

	if (fstat(tree, &status) == 0)
		VEC_PUSH(&mounts->our_tmpfs, status.st_dev);
}

/* Never in a folder of the host, where it would stay behind. */
static int make_in_scaffold(void *context, int folder, const char *path, struct place place)
{
	const struct live_mounts *mounts = context;
	struct stat status;

	VEC_EACH(device, &mounts->our_tmpfs)
		if (fstat(folder, &status) == 0 && status.st_dev == *device)
			return place_make(NULL, folder, path, place);
	return -ENOENT;
}

static int add_mount(struct live_mounts *mounts, int host, int scaffold, const struct mount *mount)
{
	int made = detached_for(mount, host, scaffold);
	AUTO_CLOSE int tree = made ?: -1;
	AUTO_CLOSE int place =
		made < 0 ? made
			 : place_provide(scaffold, mount->path, place_for(mount, made),
					 make_in_scaffold, mounts);

	mounts->failed = mount->path;
	if (mount->kind == MOUNT_TMPFS)
		note_tmpfs(mounts, tree);
	if (mount->kind == MOUNT_SEAL)
		return detached_set_writable(place, false);
	return made ? detached_attach(tree, place) : place < 0 ? place : 0;
}

static int add_kept(struct live_mounts *mounts, int scaffold, const struct graft *kept)
{
	AUTO_CLOSE int place =
		place_provide(scaffold, kept->path, place_of(kept->tree), make_in_scaffold, mounts);

	mounts->failed = kept->path;
	return detached_attach(kept->tree, place);
}

/* Before Linux 6.15 nothing can be mounted on a detached tree. So the trees are built in a private
 * copy of the host's mounts, on a tmpfs that lies over the root, and are then copied off it. */
static int build_trees(void *argument)
{
	struct live_mounts *mounts = argument;
	const struct amendment *amendment = mounts->amendment;
	AUTO_CLOSE int host = unshare(CLONE_NEWNS) < 0 ? -errno : open_root();
	AUTO_CLOSE int scaffold = detached_tmpfs(0755);
	int r = detached_attach(scaffold, host);

	note_tmpfs(mounts, scaffold);
	VEC_EACH(mount, &amendment->plan.mounts)
		if (r == 0 && mount->kind != MOUNT_SEAL &&
		    amendment_replaces(amendment, mount->path))
			r = add_mount(mounts, host, scaffold, mount);
	VEC_EACH(kept, &mounts->kept)
		r = r ?: add_kept(mounts, scaffold, kept);
	VEC_EACH(mount, &amendment->plan.mounts)
		if (r == 0 && mount->kind == MOUNT_SEAL &&
		    amendment_replaces(amendment, mount->path))
			r = add_mount(mounts, host, scaffold, mount);
	VEC_EACH(root, &mounts->roots) {
		AUTO_CLOSE int built = r ?: place_open(scaffold, root->path);

		root->tree = detached_copy(built);
		r = root->tree < 0 ? root->tree : 0;
	}
	return r;
}

static const struct mount *mount_at(const struct plan *plan, const char *path)
{
	VEC_EACH(mount, &plan->mounts)
		if (strcmp(mount->path, path) == 0)
			return mount;
	return NULL;
}

/* Whether the sandbox still has the mount there that it was given. */
static bool is_as_planned(const struct plan *plan, const struct graft *graft)
{
	const struct mount *mount = mount_at(plan, graft->path);
	struct statx status;

	return mount && statx(graft->place, "", AT_EMPTY_PATH, STATX_INO, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       (mount->kind > MOUNT_RO_BIND || !mount->inode || status.stx_ino == mount->inode);
}

static int copy_kept(void *argument)
{
	struct live_mounts *mounts = argument;
	AUTO_CLOSE int top = open_root();

	VEC_EACH(kept, &mounts->kept) {
		mounts->failed = kept->path;
		kept->place = place_open(top, kept->path);
		if (!is_as_planned(mounts->amendment->before, kept))
			return -ESTALE;
		kept->tree = detached_copy(kept->place);
		if (kept->tree < 0)
			return kept->tree;
	}
	return 0;
}

static const struct region *ground_of(const struct live_mounts *mounts, const char *path)
{
	AUTO_FREE char *above = path_parent(path);

	return plan_region(mounts->amendment->before, above);
}

/* A hidden folder is a read-only tmpfs, so this goes through a copy of its mount that the sandbox
 * never sees. A masked one that holds a grant can be entered, and still not listed. */
static int make_in_sandbox(void *context, int folder, const char *path, struct place place)
{
	const struct live_mounts *mounts = context;
	const struct region *ground = ground_of(mounts, path);
	const struct rule *rule = &mounts->amendment->before->rules.items[ground->rule];
	struct statfs system;

	/* In a folder that limen keeps, sandbox/mount_points.c removes it in the end. */
	if (ground->host && (rule->directive == D_PERSIST || !rule_was_chosen(rule)))
		return place_make(NULL, folder, path, place);
	if (right_is_visible(ground->right) || fstatfs(folder, &system) < 0 ||
	    system.f_type != TMPFS_MAGIC)
		return -ENOENT;
	if (ground->right != RIGHT_ABSENT && ground->right != RIGHT_MASKED)
		return place_make(NULL, folder, path, place);

	AUTO_CLOSE int writable = detached_copy(folder);
	int r = detached_set_writable(writable, true);

	if (r == 0 && ground->right == RIGHT_MASKED && fchmodat(writable, ".", 0111, 0) < 0)
		r = -errno;
	return r ?: place_make(NULL, writable, path, place);
}

static int make_link(struct live_mounts *mounts, int top, const struct mount *link)
{
	AUTO_CLOSE int fd =
		place_provide(top, link->path, place_for(link, 0), make_in_sandbox, mounts);
	AUTO_FREE char *there = folder_link(top, link->path + 1);

	mounts->failed = link->path;
	return there && strcmp(there, link->source) == 0 ? 0 : fd < 0 ? fd : -ENOTDIR;
}

static int make_places(void *argument)
{
	struct live_mounts *mounts = argument;
	AUTO_CLOSE int top = open_root();
	int r = 0;

	VEC_EACH(root, &mounts->roots) {
		mounts->failed = root->path;
		root->place = place_provide(top, root->path, place_of(root->tree), make_in_sandbox,
					    mounts);
		if (root->place < 0)
			return root->place;
		if (place_of(root->place).mode != place_of(root->tree).mode)
			return -ENOTDIR;
	}
	VEC_EACH(link, &mounts->amendment->links)
		r = r ?: make_link(mounts, top, link);
	return r;
}

static int explain(const struct live_mounts *mounts, int r, struct error *err)
{
	const char *path = mounts->failed;

	if (r == -ESTALE)
		return fail(err, ESTALE, "%s has been moved or replaced; start limen again", path);
	if (r == -ELOOP || r == -ENOTDIR)
		return fail(err, -r,
			    "the run has put a link or a file of its own at or above %s; remove "
			    "that with 'limen exec'",
			    path);
	if (r == -ENOSYS)
		return fail(err, ENOSYS, "granting files to a running sandbox needs Linux 5.12");
	return fail_errno(err, -r, "start limen again with that option: cannot mount %s now", path);
}

int live_mounts_build(const struct amendment *amendment, int mount_namespace,
		      struct live_mounts **ret, struct error *err)
{
	struct live_mounts *mounts = xcalloc(1, sizeof(*mounts));
	int user = ioctl(mount_namespace, NS_GET_USERNS), r = user < 0 ? -errno : 0;

	*mounts = (struct live_mounts){ amendment, user, mount_namespace, .failed = "anything" };
	VEC_EACH(root, &amendment->roots)
		VEC_PUSH(&mounts->roots, { *root, -1, -1 });
	VEC_EACH(kept, &amendment->kept)
		VEC_PUSH(&mounts->kept, { *kept, -1, -1 });
	VEC_EACH(folder, &amendment->folders)
		r = r ?: file_make_dirs(mounts->failed = *folder, 0700);
	r = r ?: visit(user, mount_namespace, copy_kept, mounts);
	r = r ?: visit(user, -1, build_trees, mounts);
	r = r ?: visit(user, mount_namespace, make_places, mounts);
	if (r == 0) {
		*ret = mounts;
		return 0;
	}
	r = explain(mounts, r, err);
	live_mounts_free(mounts);
	return r;
}

/* A process keeps the mount of its current folder, whatever is mounted over it. So a read-only one
 * that has been granted for writing is made writable too, once it has all of the new guards. */
static void thaw(const struct amendment *amendment, int top, const struct graft *root)
{
	const struct mount *old = mount_at(amendment->before, root->path);
	const struct mount *new = mount_at(&amendment->plan, root->path);
	AUTO(strings_clear) struct strings copied = { 0 };

	if (!is_as_planned(amendment->before, root) || old->kind != MOUNT_RO_BIND ||
	    new->kind != MOUNT_BIND || old->device != new->device || old->inode != new->inode)
		return;
	VEC_EACH(mount, &amendment->plan.mounts) {
		if (mount == new || !path_within(mount->path, root->path) ||
		    !amendment_replaces(amendment, mount->path) ||
		    folder_among(&copied, mount->path))
			continue;

		AUTO_CLOSE int guard = place_open(top, mount->path);
		AUTO_CLOSE int copy = detached_copy(guard);
		AUTO_CLOSE int place = place_open(root->place, mount->path + strlen(root->path));

		if (detached_attach(copy, place) < 0)
			return;
		strings_add(&copied, mount->path);
	}
	if (detached_set_writable(root->place, true) < 0)
		return;
}

static int attach_trees(void *argument)
{
	struct live_mounts *mounts = argument;
	AUTO_CLOSE int top = open_root();

	VEC_EACH(root, &mounts->roots) {
		int r = detached_attach(root->tree, root->place);

		if (r == 0)
			continue;
		mounts->failed = root->path;
		while (root-- > mounts->roots.items)
			if (fchdir(root->tree) < 0 || umount2(".", MNT_DETACH) < 0)
				return -ECHILD;
		return r;
	}
	VEC_EACH(root, &mounts->roots)
		thaw(mounts->amendment, top, root);
	/* The trees hold copies of these. With the original on top, a program that is at work in it
	 * finds the new folders above. One that covers files of the host has to stay and cover
	 * them. */
	VEC_EACH(kept, &mounts->kept) {
		AUTO_CLOSE int copy = place_open(top, kept->path);

		if (!right_is_visible(ground_of(mounts, kept->path)->right))
			detached_attach(kept->place, copy);
	}
	return 0;
}

int live_mounts_attach(struct live_mounts *mounts, struct error *err)
{
	int r = visit(mounts->user_namespace, mounts->mount_namespace, attach_trees, mounts);

	return r < 0 ? explain(mounts, r, err) : 0;
}

static void graft_clear(struct graft *graft)
{
	close_slot(&graft->tree);
	close_slot(&graft->place);
}

void live_mounts_free(struct live_mounts *mounts)
{
	if (!mounts)
		return;
	VEC_EACH(root, &mounts->roots)
		graft_clear(root);
	VEC_EACH(kept, &mounts->kept)
		graft_clear(kept);
	free(mounts->roots.items);
	free(mounts->kept.items);
	free(mounts->our_tmpfs.items);
	close_slot(&mounts->user_namespace);
	free(mounts);
}
