/* The names come from the sandbox, which keeps running. We act only through our own descriptor of
 * the overlay and follow no link, so a race can disturb nothing but the sandbox's own files. */
#include "supervisor/changes/rename.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "supervisor/call/proc.h"
#include "supervisor/changes/pending.h"
#include "supervisor/resolve/mounts.h"

#define SPARE_NAME ".limen-renaming"

struct rebuilding {
	int top;
	char *path;
	struct stat status;
};

static bool shows_lower_layer(const struct overlay *overlay, const char *path)
{
	AUTO_FREE char *folder = path_join(overlay->folder, PENDING_UPPER);
	AUTO_CLOSE int upper = open(folder, O_PATH | O_CLOEXEC);
	AUTO_FREE char *prefix = xstrdup(path);
	struct stat status;

	if (folder_stat(overlay->lower, path, &status) < 0 || !S_ISDIR(status.st_mode))
		return false;
	for (char *end = strchr(prefix, '\0'); end; end = strrchr(prefix, '/')) {
		*end = '\0';
		if (pending_is_opaque(upper, prefix))
			return false;
	}
	return true;
}

/* Rebuilding a mount point would take the mount off it, and so lay a hidden file open. */
static bool holds_mount(const struct plan *plan, pid_t thread, const char *path)
{
	AUTO(mount_table_clear) struct mount_table table = { 0 };
	AUTO_CLOSE int fd = proc_open(thread, "mountinfo", O_RDONLY);
	AUTO_FREE char *text = NULL;

	VEC_EACH(mount, &plan->mounts)
		if (path_within(mount->path, path))
			return true;
	if (file_read_fd(fd, 4 << 20, &text, NULL) < 0)
		return true;
	mount_table_parse(&table, text, NULL);
	VEC_EACH(entry, &table.entries)
		if (path_within(entry->point, path))
			return true;
	return false;
}

/* Moves all of the entries, or none. */
static bool move_entries(int top, const char *path, const struct folder *folder, int parent,
			 const char *name)
{
	AUTO_CLOSE int from = folder_open(top, path, O_PATH | O_DIRECTORY);
	AUTO_CLOSE int to = folder_open(parent, SPARE_NAME, O_PATH | O_DIRECTORY);
	const struct folder_entry *entries = folder->items;
	size_t moved = 0;

	while (moved < folder->count &&
	       renameat(from, entries[moved].name, to, entries[moved].name) == 0)
		moved++;
	if (moved == folder->count && renameat(parent, SPARE_NAME, parent, name) == 0)
		return true;
	while (moved-- > 0)
		renameat(to, entries[moved].name, from, entries[moved].name);
	return false;
}

static bool replace_folder(int top, const char *path, const struct folder *folder,
			   const struct stat *status)
{
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(top, path, &name);

	if (mkdirat(parent, SPARE_NAME, S_IRWXU) < 0)
		return false;
	if (!move_entries(top, path, folder, parent, name)) {
		unlinkat(parent, SPARE_NAME, AT_REMOVEDIR);
		return false;
	}
	utimensat(parent, name, (struct timespec[]){ status->st_atim, status->st_mtim },
		  AT_SYMLINK_NOFOLLOW);
	return true;
}

/* Leaves the folder writable, since a read-only one cannot move. Its mode is the caller's to set.
 */
static bool rebuild(int top, const char *path, const struct stat *status)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	bool done = folder_chmod(top, path, S_IRWXU) == 0 && folder_read(top, path, &folder) == 0;

	VEC_EACH(entry, &folder)
		if (done && S_ISDIR(entry->status.st_mode))
			done = rebuild(top, entry->path, &entry->status);
	done = done && replace_folder(top, path, &folder, status);
	VEC_EACH(entry, &folder)
		if (S_ISDIR(entry->status.st_mode))
			folder_chmod(top, entry->path, entry->status.st_mode);
	return done;
}

static void rebuild_top(void *argument)
{
	AUTO_FREE struct rebuilding *job = argument;
	AUTO_FREE char *path = job->path;

	rebuild(job->top, path, &job->status);
	folder_chmod(job->top, path, job->status.st_mode);
}

static void prepare_one(const struct overlays *overlays, struct worker *worker, pid_t thread,
			const struct call_path *named)
{
	AUTO_FREE char *whole = path_join(named->base ?: "/", named->name);
	AUTO_CLOSE int root = proc_open(thread, "root", O_PATH);
	AUTO_CLOSE int fd = folder_open_in_root(root, whole, O_PATH | O_DIRECTORY | O_NOFOLLOW);
	AUTO_FREE char *path = fd < 0 ? NULL : folder_name_of(fd);
	struct stat theirs, ours;

	if (!path || fstat(fd, &theirs) < 0)
		return;
	VEC_EACH(overlay, &overlays->all) {
		const char *below = path_below(path, overlay->mount->path);

		if (below && below[0] && folder_stat(overlay->merged, below, &ours) == 0 &&
		    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino &&
		    shows_lower_layer(overlay, below) &&
		    !holds_mount(overlays->plan, thread, path)) {
			struct rebuilding *job = xcalloc(1, sizeof(*job));

			*job = (struct rebuilding){ overlay->merged, xstrdup(below), ours };
			return worker_add(worker, rebuild_top, job);
		}
	}
}

void rename_prepare(const struct overlays *overlays, struct worker *worker, pid_t thread,
		    const struct call *call)
{
	prepare_one(overlays, worker, thread, &call->path);
	if (call->flags & RENAME_EXCHANGE)
		prepare_one(overlays, worker, thread, &call->path2);
}
