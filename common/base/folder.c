#include "common/base/folder.h"

#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>

#define DEEPEST_REMOVAL 64

static int open_resolving(int top, const char *path, int flags, unsigned resolve)
{
	struct open_how how = { .flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve };
	long fd;

	/* EAGAIN says that a rename somewhere raced with a "..". */
	do
		fd = syscall(SYS_openat2, top, path[0] ? path : ".", &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && resolve == RESOLVE_IN_ROOT && (flags & O_PATH));
	return fd < 0 ? -errno : (int)fd;
}

int folder_open(int top, const char *path, int flags)
{
	const unsigned resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS;
	AUTO_CLOSE int reached = -1;

	if (strlen(path) >= FOLDER_PATH_MAX)
		return -ENAMETOOLONG;
	/* The kernel takes PATH_MAX bytes at a time. */
	for (const char *cut; strlen(path) >= PATH_MAX && (cut = memrchr(path, '/', PATH_MAX));
	     path = cut + 1) {
		AUTO_FREE char *part = xstrndup(path, (size_t)(cut - path));

		top = open_resolving(top, part, O_PATH | O_DIRECTORY, resolve);
		if (top < 0)
			return top;
		close_slot(&reached);
		reached = top;
	}
	/* A FIFO in a file's place must not stall us. */
	return open_resolving(top, path, flags | O_NOFOLLOW | (flags & O_PATH ? 0 : O_NONBLOCK),
			      resolve);
}

int folder_open_in_root(int root, const char *path, int flags)
{
	return open_resolving(root, path, flags, RESOLVE_IN_ROOT);
}

int folder_open_parent(int top, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *parent = xstrndup(path, slash ? (size_t)(slash - path) : 0);
	int fd = folder_open(top, parent, O_PATH | O_DIRECTORY);

	*name = slash ? slash + 1 : path;
	return fd == -ELOOP ? -ENOTDIR : fd;
}

int folder_make_parents(int top, const char *path)
{
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(top, path, &name);

	if (parent != -ENOENT || name == path)
		return parent < 0 ? parent : 0;

	AUTO_FREE char *folder = xstrndup(path, (size_t)(name - path) - 1);
	int r = folder_make_parents(top, folder);

	parent = r ?: folder_open_parent(top, folder, &name);
	return parent < 0					    ? parent
	       : mkdirat(parent, name, 0777) < 0 && errno != EEXIST ? -errno
								    : 0;
}

int folder_stat(int top, const char *path, struct stat *ret)
{
	AUTO_CLOSE int fd = folder_open(top, path, O_PATH);

	return fd < 0 ? fd : fstat(fd, ret) < 0 ? -errno : 0;
}

static char *read_link(int dir_fd, const char *name)
{
	char text[PATH_MAX];
	ssize_t length = readlinkat(dir_fd, name, text, sizeof(text));

	return length < 0 ? NULL : xstrndup(text, (size_t)length);
}

char *folder_link(int top, const char *path)
{
	AUTO_CLOSE int fd = folder_open(top, path, O_PATH);

	return fd < 0 ? NULL : read_link(fd, "");
}

char *folder_name_of(int fd)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);

	return read_link(AT_FDCWD, link);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct folder_entry *)a)->name,
		      ((const struct folder_entry *)b)->name);
}

int folder_read(int top, const char *path, struct folder *ret)
{
	int fd = folder_open(top, path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;

	AUTO_CLOSEDIR DIR *dir = must_alloc(fdopendir(fd));

	for (const struct dirent *found; errno = 0, (found = readdir(dir));) {
		struct folder_entry entry;

		if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0)
			continue;
		if (fstatat(fd, found->d_name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0) {
			if (errno == ENOENT)
				continue;
			break;
		}
		entry.path = xasprintf("%s%s%s", path, path[0] ? "/" : "", found->d_name);
		entry.name = entry.path + strlen(entry.path) - strlen(found->d_name);
		VEC_PUSH(ret, entry);
	}

	int r = -errno;

	if (ret->count)
		qsort(ret->items, ret->count, sizeof(*ret->items), by_name);
	return r;
}

void folder_clear(struct folder *folder)
{
	VEC_EACH(entry, folder)
		free(entry->path);
	free(folder->items);
	*folder = (struct folder){ 0 };
}

int folder_chmod(int top, const char *path, mode_t mode)
{
	AUTO_CLOSE int fd = folder_open(top, path, O_PATH);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);

	return fd < 0 ? fd : chmod(link, mode & 07777) < 0 ? -errno : 0;
}

mode_t folder_unlock(int top, const char *path)
{
	const mode_t needed = S_IRUSR | S_IXUSR;
	struct stat status;

	if (folder_stat(top, path, &status) < 0 || !S_ISDIR(status.st_mode) ||
	    (status.st_mode & needed) == needed)
		return 0;
	folder_chmod(top, path, status.st_mode | needed);
	return status.st_mode;
}

int folder_permit(int top, const char *path, mode_t permissions)
{
	AUTO_CLOSE int fd = folder_open(top, path, O_RDONLY | O_DIRECTORY);
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) < 0 || fchmod(fd, (status.st_mode & 07000) | permissions) < 0)
		return -errno;
	return 0;
}

struct removal {
	int top;
	unsigned hoisted;
};

/* What lies too deep moves to the top, for another pass. */
static int hoist(struct removal *removal, int dir_fd, const char *name)
{
	for (;;) {
		AUTO_FREE char *other = xasprintf("deep-%u", removal->hoisted++);

		if (renameat(dir_fd, name, removal->top, other) == 0)
			return 0;
		if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
			return -errno;
	}
}

static int empty(struct removal *removal, int dir_fd, int depth)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	int r = folder_read(dir_fd, "", &folder);

	VEC_EACH(entry, &folder) {
		bool is_folder = S_ISDIR(entry->status.st_mode);

		if (is_folder && (entry->status.st_mode & S_IRWXU) != S_IRWXU)
			folder_chmod(dir_fd, entry->name, S_IRWXU);
		if (is_folder && depth == DEEPEST_REMOVAL) {
			r = hoist(removal, dir_fd, entry->name) ?: r;
			continue;
		}
		if (is_folder) {
			AUTO_CLOSE int child = folder_open(dir_fd, entry->name, O_PATH);

			r = (child < 0 ? child : empty(removal, child, depth + 1)) ?: r;
		}
		if (unlinkat(dir_fd, entry->name, is_folder ? AT_REMOVEDIR : 0) < 0)
			r = r ?: -errno;
	}
	return r;
}

int folder_remove_at(int dir_fd, const char *path)
{
	AUTO_CLOSE int top = openat(dir_fd, path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct removal removal = { .top = top };
	unsigned before;
	int r;

	if (top < 0)
		return errno == ENOENT ? 0 : -errno;
	do {
		before = removal.hoisted;
		r = empty(&removal, top, 0);
	} while (r == 0 && removal.hoisted != before);
	return r ?: unlinkat(dir_fd, path, AT_REMOVEDIR) < 0 ? -errno : 0;
}

int folder_remove(const char *path)
{
	return folder_remove_at(AT_FDCWD, path);
}

bool folder_among(const struct strings *tops, const char *path)
{
	VEC_EACH(top, tops) {
		size_t length = strlen(*top);

		if (!length ||
		    (strncmp(path, *top, length) == 0 && (!path[length] || path[length] == '/')))
			return true;
	}
	return false;
}
