#include "supervisor/overlay/copy.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

int copy_contents(int from, int to)
{
	ssize_t sent;

	if (ioctl(to, FICLONE, from) == 0)
		return 0;
	while ((sent = sendfile(to, from, NULL, 1 << 30)) > 0)
		continue;
	return sent < 0 ? -errno : 0;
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

		if (S_ISDIR(entry->mode) && (copy_time(to, entry->path, entry) < 0 ||
					     fchmodat(to, entry->path, entry->mode & 07777, 0) < 0))
			return fail_errno(err, errno, "cannot copy %s", entry->path);
	}
	return 0;
}
