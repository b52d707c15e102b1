#include "supervisor/overlay/land.h"

#include "supervisor/overlay/copy.h"

static int result_of(int call)
{
	return call < 0 ? -errno : 0;
}

static int draft_file(const struct pending *pending, const struct change *change, int parent,
		      const char *draft, const struct stat *replaced)
{
	AUTO_CLOSE int from = folder_open(pending->written, change->path, O_RDONLY);

	if (from < 0)
		return from;

	AUTO_CLOSE int to = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int r = to < 0 ? -errno : copy_contents(from, to);

	/* Only root may give a file away, and a group is ours to keep only if we are in it. */
	if (r == 0 && replaced && fchown(to, replaced->st_uid, replaced->st_gid) < 0 &&
	    errno != EPERM && errno != EINVAL)
		r = -errno;
	return r ?: result_of(fchmod(to, change_permissions(change->mode)));
}

static int draft_link(const struct pending *pending, const struct change *change, int parent,
		      const char *draft)
{
	AUTO_FREE char *text = folder_link(pending->written, change->path);

	return text ? result_of(symlinkat(text, parent, draft)) : -EIO;
}

/* Never in place: that would write through a hard link, and an interruption would leave half. */
static int land_file(const struct pending *pending, const struct change *change, int parent,
		     const char *name, bool force)
{
	AUTO_FREE char *draft = xasprintf(".limen-apply-%s", pending->id);
	struct stat replaced;
	bool replaces = folder_stat(parent, name, &replaced) == 0;

	unlinkat(parent, draft, 0); /* from an interrupted attempt */

	int r = S_ISLNK(change->mode)
			? draft_link(pending, change, parent, draft)
			: draft_file(pending, change, parent, draft, replaces ? &replaced : NULL);

	/* The copy took time, in which an editor may have saved. */
	if (r == 0 && !force && change_assess(pending, change) == CHANGE_CONFLICT)
		r = -ESTALE;
	r = r ?: result_of(renameat(parent, draft, parent, name));
	if (r < 0)
		unlinkat(parent, draft, 0);
	return r;
}

static int land_folder(const struct change *change, int parent, const char *name)
{
	mode_t permissions = change_permissions(change->mode);
	struct stat status;

	if (mkdirat(parent, name, permissions) < 0 && errno != EEXIST)
		return -errno;

	AUTO_CLOSE int fd = folder_open(parent, name, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;
	return result_of(fstat(fd, &status))
		       ?: result_of(fchmod(fd, (status.st_mode & 07000) | permissions));
}

int land_change(const struct pending *pending, struct change *change, bool force)
{
	change->state = change_assess(pending, change);
	if (change->state == CHANGE_DONE)
		return 0;
	if (change->state == CHANGE_CONFLICT && !force)
		return -ESTALE;

	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(pending->host, change->path, &name);
	int r;

	if (parent < 0)
		r = parent;
	else if (!change->mode)
		r = result_of(
			unlinkat(parent, name, S_ISDIR(change->old->mode) ? AT_REMOVEDIR : 0));
	else if (S_ISDIR(change->mode))
		r = land_folder(change, parent, name);
	else
		r = land_file(pending, change, parent, name, force);
	if (r == 0)
		change->state = CHANGE_DONE;
	return r;
}

int land_prepare(const struct pending *pending)
{
	return result_of(syncfs(pending->lock));
}

int land_settle(const struct pending *pending)
{
	AUTO_CLOSE int fd = folder_open(pending->host, "", O_RDONLY | O_DIRECTORY);

	return fd < 0 ? fd : result_of(syncfs(fd));
}
