#include "supervisor/changes/copy.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

/* Stops early at the end of the file. */
static int copy_range(int from, int to, off_t at, off_t end)
{
	ssize_t sent = lseek(to, at, SEEK_SET) < 0 ? -1 : 1;

	while (sent > 0 && at < end)
		sent = sendfile(to, from, &at, (size_t)(end - at < 1 << 30 ? end - at : 1 << 30));
	return sent < 0 ? -errno : 0;
}

int copy_contents(int from, int to)
{
	struct stat status;
	off_t end = 0;

	if (ioctl(to, FICLONE, from) == 0)
		return 0;
	if (fstat(from, &status) < 0)
		return -errno;
	while (end < status.st_size) {
		off_t data = lseek(from, end, SEEK_DATA);

		if (data < 0 && errno == ENXIO)
			return ftruncate(to, status.st_size) < 0 ? -errno : 0;

		/* Where the file system cannot tell, it is all data. */
		off_t hole = data < 0 ? -1 : lseek(from, data, SEEK_HOLE);
		off_t start = data < 0 ? end : data;

		end = hole > start ? hole : status.st_size;

		int r = copy_range(from, to, start, end);

		if (r < 0)
			return r;
	}
	return 0;
}

static int copy_time(int dir_fd, const char *name, const struct baseline_entry *entry)
{
	int64_t second = 1000000000, rest = (entry->modified_ns % second + second) % second;
	struct timespec time = { (entry->modified_ns - rest) / second, rest };

	return utimensat(dir_fd, name, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW) < 0
		       ? -errno
		       : 0;
}

static int copy_file(int from, int dir_fd, const char *name, const struct baseline_entry *entry)
{
	AUTO_CLOSE int source = entry->covered ? -1 : folder_open(from, entry->path, O_RDONLY);

	if (!entry->covered && source < 0)
		return source;

	AUTO_CLOSE int copy = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (copy < 0 || fchmod(copy, entry->mode & 0777) < 0)
		return -errno;
	return entry->covered ? 0 : copy_contents(source, copy);
}

static int copy_entry(int from, int to, struct baseline_entry *entry)
{
	const char *name;
	AUTO_CLOSE int dir_fd = folder_open_parent(to, entry->path, &name);
	struct stat status;
	int r;

	if (dir_fd < 0)
		return dir_fd;
	if (S_ISDIR(entry->mode))
		return mkdirat(dir_fd, name, 0700) < 0 ? -errno : 0;
	if (S_ISLNK(entry->mode)) {
		AUTO_FREE char *text = folder_link(from, entry->path);

		r = !text ? -ENOENT : symlinkat(text, dir_fd, name) < 0 ? -errno : 0;
	} else {
		r = copy_file(from, dir_fd, name, entry);
	}
	if (r == 0 && fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		entry->copy_inode = status.st_ino;
	return r ?: copy_time(dir_fd, name, entry);
}

static int finish_folder(int to, const struct baseline_entry *entry)
{
	const char *name;
	AUTO_CLOSE int dir_fd = folder_open_parent(to, entry->path, &name);

	if (dir_fd < 0)
		return dir_fd;
	return copy_time(dir_fd, name, entry) ?: folder_chmod(dir_fd, name, entry->mode);
}

int copy_tree(int from, int to, struct baseline *baseline, struct error *err)
{
	VEC_EACH(entry, baseline) {
		int r = copy_entry(from, to, entry);

		if (r == -EACCES || r == -ENOENT)
			entry->mode = 0;
		else if (r < 0)
			return fail_errno(err, -r, "cannot copy %s", entry->path);
	}
	/* Last and deepest first, since filling a folder needs its mode and changes its time. */
	for (size_t i = baseline->count; i-- > 0;) {
		const struct baseline_entry *entry = &baseline->items[i];
		int r = S_ISDIR(entry->mode) ? finish_folder(to, entry) : 0;

		if (r < 0)
			return fail_errno(err, -r, "cannot copy %s", entry->path);
	}
	return 0;
}
