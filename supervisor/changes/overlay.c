#include "supervisor/changes/overlay.h"

#include <string.h>
#include <sys/xattr.h>

#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "supervisor/changes/changes.h"
#include "supervisor/changes/copy.h"

static bool is_diverted(const struct overlays_setup *setup, const struct mount *mount)
{
	return mount->kind == MOUNT_OVERLAY || (setup->every_write && mount->kind == MOUNT_BIND);
}

static bool is_reviewed(const struct overlays_setup *setup, const struct mount *mount)
{
	const struct plan *plan = setup->plan;

	return mount->kind == MOUNT_OVERLAY && plan->cwd_mode == CWD_OVERLAY && !plan->hermetic &&
	       !setup->every_write && strcmp(mount->path, plan->project) == 0;
}

static int add_overlay(struct overlays *overlays, struct mount *mount, bool reviewed,
		       struct error *err)
{
	char *folder = reviewed ? path_join(overlays->folder, PENDING_PROJECT)
				: xasprintf("%s/%zu", overlays->folder, overlays->all.count);
	struct overlay *overlay =
		VEC_PUSH(&overlays->all, { .mount = mount,
					   .folder = folder,
					   .tree = path_join(folder, PENDING_TREE),
					   .lower = open(mount->source, O_PATH | O_CLOEXEC),
					   .merged = -1,
					   .reviewed = reviewed });

	if (overlay->lower < 0 || fstat(overlay->lower, &overlay->status) < 0)
		return fail_errno(err, errno, "cannot open %s", mount->source);
	if (mount->inode &&
	    (overlay->status.st_dev != mount->device || overlay->status.st_ino != mount->inode))
		return fail(err, ESTALE,
			    "%s was replaced while the sandbox was being built; run again",
			    mount->source);
	return mkdir(folder, 0700) < 0 ? fail_errno(err, errno, "cannot create %s", folder) : 0;
}

static int take_baseline(const struct overlays *overlays, struct overlay *overlay,
			 struct error *err)
{
	AUTO(strings_clear) struct strings covered = { 0 };
	const char *own = path_below(overlays->folder, overlay->mount->source);

	VEC_EACH(mount, &overlays->plan->mounts) {
		const char *below = path_below(mount->path, overlay->mount->path);

		if (below && below[0])
			strings_add(&covered, below);
	}
	if (own)
		strings_add(&covered, own);

	int r = baseline_take(overlay->lower, &covered, &overlay->baseline);

	return r < 0 ? fail_errno(err, -r, "cannot list %s", overlay->mount->source) : 0;
}

static bool imitate(const char *path, const struct stat *model)
{
	return chmod(path, model->st_mode & 07777) == 0 &&
	       utimensat(AT_FDCWD, path, (struct timespec[]){ model->st_atim, model->st_mtim },
			 0) == 0;
}

/* A rootless overlay cannot change a file whose owner or group has no id in its namespace, and
 * without extended attributes it cannot replace a folder. */
static bool make_layers(const struct overlay *overlay)
{
	AUTO_FREE char *upper = path_join(overlay->folder, PENDING_UPPER);
	AUTO_FREE char *work = path_join(overlay->folder, "work");
	const struct stat *status = &overlay->status;

	return S_ISDIR(status->st_mode) && status->st_uid == geteuid() &&
	       status->st_gid == getegid() && !overlay->baseline.foreign &&
	       setxattr(overlay->folder, "user.limen", "", 0, 0) == 0 && mkdir(work, 0700) == 0 &&
	       mkdir(overlay->tree, 0700) == 0 && mkdir(upper, 0700) == 0 && imitate(upper, status);
}

static void mount_overlays(struct overlays *overlays)
{
	AUTO_FREE struct overlay_ns_mount *mounts = xcalloc(overlays->all.count, sizeof(*mounts));
	size_t count = 0, next = 0;

	VEC_EACH(overlay, &overlays->all)
		if (make_layers(overlay))
			mounts[count++] =
				(struct overlay_ns_mount){ overlay->mount->source, overlay->folder,
							   overlay->status.st_dev,
							   overlay->status.st_ino, -1 };
	overlays->overlay_ns = overlay_ns_open(mounts, count);
	VEC_EACH(overlay, &overlays->all)
		if (next < count && mounts[next].folder == overlay->folder)
			overlay->merged = mounts[next++].tree;
}

static int copy_one_file(const struct overlay *overlay)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", overlay->lower);
	AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int to =
		from < 0 ? -1 : open(overlay->tree, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return to < 0 ? -errno : copy_contents(from, to);
}

static int copy_folder(const struct overlays *overlays, struct overlay *overlay, struct error *err)
{
	if (mkdir(overlay->tree, 0700) < 0 && errno != EEXIST)
		return -errno;

	AUTO_CLOSE int to = open(overlay->tree, O_PATH | O_CLOEXEC);
	int r = to < 0 ? -errno : overlay->reviewed ? 0 : take_baseline(overlays, overlay, err);

	return r ?: copy_tree(overlay->lower, to, &overlay->baseline, err);
}

static int make_copy(const struct overlays *overlays, struct overlay *overlay, struct error *err)
{
	int r = S_ISDIR(overlay->status.st_mode)   ? copy_folder(overlays, overlay, err)
		: S_ISREG(overlay->status.st_mode) ? copy_one_file(overlay)
						   : -ENOTSUP;

	if (r == 0 && !imitate(overlay->tree, &overlay->status))
		r = -errno;
	return r < 0 ? fail_errno(err, -r, "cannot overlay %s, nor copy it to %s",
				  overlay->mount->source, overlays->folder)
		     : 0;
}

/* The description comes last: without it, the folder is cleared away as unfinished. */
static int describe(struct overlays *overlays, struct overlay *overlay, struct error *err)
{
	const struct takeover *takeover = &overlays->takeover;
	bool copied = overlay->merged < 0;
	AUTO_CLOSE int copy = copied ? open(overlay->tree, O_PATH | O_CLOEXEC) : -1;
	int r = held_repositories_note(overlays->lock, overlay->lower, &overlay->baseline,
				       &takeover->repositories);

	if (r < 0)
		return fail_errno(err, -r, "cannot set up a place for the project's changes");
	if (takeover->pending)
		r = takeover_write(takeover, copied ? copy : overlay->merged, &overlay->baseline,
				   err);
	return r
		       ?: pending_describe(overlays->lock, overlays->plan, &overlay->baseline,
					   copied, err);
}

static int build(struct overlays *overlays, const struct overlays_setup *setup, struct error *err)
{
	int r = 0;

	VEC_EACH(mount, &overlays->launch.mounts)
		if (r == 0 && is_diverted(setup, mount))
			r = add_overlay(overlays, mount, is_reviewed(setup, mount), err);
	VEC_EACH(overlay, &overlays->all)
		if (r == 0 && overlay->reviewed)
			r = take_baseline(overlays, overlay, err);
	if (r == 0 && setup->can_trap)
		mount_overlays(overlays);
	VEC_EACH(overlay, &overlays->all) {
		if (r == 0 && overlay->merged < 0)
			r = make_copy(overlays, overlay, err);
		if (r == 0 && overlay->reviewed)
			r = describe(overlays, overlay, err);
		baseline_clear(&overlay->baseline);
		*overlay->mount = (struct mount){ .kind = MOUNT_BIND,
						  .source = overlay->tree,
						  .path = overlay->mount->path };
	}
	return r;
}

int overlays_prepare(const struct overlays_setup *setup, struct overlays **ret, struct error *err)
{
	bool needed = false, reviewed = false;

	VEC_EACH(mount, &setup->plan->mounts) {
		needed |= is_diverted(setup, mount);
		reviewed |= is_reviewed(setup, mount);
	}
	if (setup->continues && !reviewed)
		return fail(err, EINVAL,
			    "--continue holds the project's writes aside, so it cannot go with "
			    "--hermetic or another `cwd` than overlay");
	if (!needed)
		return 0;

	struct overlays *overlays = xcalloc(1, sizeof(*overlays));

	*overlays = (struct overlays){ .plan = setup->plan,
				       .launch = *setup->plan,
				       .overlay_ns = { -1, -1 },
				       .id = setup->id };
	memset(&overlays->launch.mounts, 0, sizeof(overlays->launch.mounts));
	VEC_EACH(mount, &setup->plan->mounts)
		VEC_PUSH(&overlays->launch.mounts, *mount);

	int r = setup->continues
			? takeover_open(setup->plan, setup->continues, &overlays->takeover, err)
			: 0;

	overlays->lock =
		r ?: pending_create(setup->plan->home, setup->id, reviewed, &overlays->folder, err);
	r = overlays->lock < 0 ? overlays->lock : build(overlays, setup, err);

	if (r < 0)
		overlays_close(overlays, err);
	else
		*ret = overlays;
	return r;
}

void overlays_begin(struct overlays *overlays)
{
	VEC_EACH(overlay, &overlays->all)
		overlays->keep |= overlay->reviewed;
}

/* Returns whether there is anything to keep. If in doubt, there is. */
static bool announce_changes(struct overlays *overlays, struct error *err)
{
	AUTO(pending_free_slot) struct pending *pending = NULL;
	AUTO(changes_clear) struct changes changes = { 0 };
	AUTO(held_repositories_clear) struct held_repositories repositories = { 0 };

	close_slot(&overlays->lock);
	if (pending_open(overlays->folder, &pending, err) < 0 ||
	    changes_find(pending, &changes, err) < 0) {
		error_add(err, 0, "what the command wrote is kept in %s", overlays->folder);
		return true;
	}
	held_repositories_find(pending, &changes, &repositories);

	size_t count = repositories.count;

	VEC_EACH(change, &changes)
		count += !change->of_git;
	if (count)
		error_add(err, 0,
			  "%zu change%s held aside; review with 'limen changes %s', then 'limen "
			  "apply' or 'limen discard'",
			  count, count == 1 ? " is" : "s are", overlays->id);
	VEC_EACH(change, &changes) {
		if (change->state != CHANGE_TOO_DEEP)
			continue;
		error_add(err, 0, "a path of over %d bytes cannot be applied: %.200s...",
			  CHANGE_PATH_MAX, change->path);
		break;
	}
	return count > 0;
}

void overlays_close(struct overlays *overlays, struct error *err)
{
	if (!overlays)
		return;
	overlay_ns_clear(&overlays->overlay_ns);
	VEC_EACH(overlay, &overlays->all) {
		close_slot(&overlay->lower);
		close_slot(&overlay->merged);
	}
	VEC_EACH(overlay, &overlays->all) {
		if (overlays->keep && !overlay->reviewed)
			folder_remove(overlay->folder);
		free(overlay->folder);
		free(overlay->tree);
	}
	if (overlays->keep)
		takeover_finish(&overlays->takeover, overlays->lock, err);
	takeover_clear(&overlays->takeover);
	if (overlays->folder && !(overlays->keep && announce_changes(overlays, err)))
		pending_remove(overlays->folder, err);
	close_slot(&overlays->lock);
	free(overlays->all.items);
	free(overlays->launch.mounts.items);
	free(overlays->folder);
	free(overlays);
}

/* On the file system that would hold the changes, without creating their folder. */
static char *trial_template(void)
{
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *place = dirs_path(DIR_STATE, home ?: "/", STATE_CHANGES);

	while (access(place, F_OK) < 0 && place[1]) {
		AUTO_FREE char *missing = place;

		place = path_parent(missing);
	}
	return path_join(place, ".limen-trial-XXXXXX");
}

int overlays_try(struct error *err)
{
	AUTO_FREE char *folder = trial_template();

	if (!mkdtemp(folder))
		return fail_errno(err, errno, "cannot create %s", folder);

	AUTO_FREE char *lower = path_join(folder, "lower");
	struct overlays *overlays = xcalloc(1, sizeof(*overlays));
	struct mount mount = { .source = lower };

	*overlays =
		(struct overlays){ .overlay_ns = { -1, -1 }, .folder = TAKE(folder), .lock = -1 };

	int r = mkdir(lower, 0700) < 0 ? fail_errno(err, errno, "cannot create %s", lower)
				       : add_overlay(overlays, &mount, false, err);

	if (r == 0)
		mount_overlays(overlays);
	if (r == 0 && overlays->overlay_ns.user < 0)
		r = fail(err, ENOTSUP,
			 "they need Linux 5.11, user namespaces for limen itself, and "
			 "XDG_STATE_HOME "
			 "on a local file system that is not an overlay");
	overlays_close(overlays, err);
	return r;
}
