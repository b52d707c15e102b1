#include "common/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"

int file_read_fd(int fd, size_t limit, char **ret, size_t *size)
{
	size_t used = 0, capacity = 4096;
	AUTO_FREE char *data = must_alloc(malloc(capacity));

	for (;;) {
		data = vec_grow(data, used + 1, &capacity, 1);

		ssize_t got = TEMP_FAILURE_RETRY(read(fd, data + used, capacity - used - 1));

		if (got < 0)
			return -errno;
		if (got == 0)
			break;
		used += (size_t)got;
		if (used > limit)
			return -EFBIG;
	}
	data[used] = '\0';
	*ret = TAKE(data);
	if (size)
		*size = used;
	return 0;
}

int file_read_at(int dir_fd, const char *path, size_t limit, char **ret, size_t *size)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	return fd < 0 ? -errno : file_read_fd(fd, limit, ret, size);
}

int file_write_fd(int fd, const void *data, size_t size)
{
	for (const char *next = data; size > 0;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (written < 0)
			return -errno;
		next += written;
		size -= (size_t)written;
	}
	return 0;
}

int file_replace(const char *path, const void *data, size_t size, mode_t mode)
{
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return -errno;

	int r = file_write_fd(fd, data, size);

	if (r == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
		r = -errno;
	if (r < 0)
		unlink(draft);
	return r;
}

bool file_set(const char *path, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && file_write_fd(fd, text, strlen(text)) == 0;
}

int file_make_dirs(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || path[0] != '/')
		return -errno;

	AUTO_FREE char *parent = path_parent(path);
	int r = file_make_dirs(parent, mode);

	if (r < 0)
		return r;
	return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

const struct dirent *folder_next(DIR *dir)
{
	struct dirent *entry;
	struct stat status;

	do
		entry = readdir(dir);
	while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
	if (entry && entry->d_type == DT_UNKNOWN &&
	    fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		entry->d_type = IFTODT(status.st_mode);
	return entry;
}

mode_t file_mode(const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_mode : 0;
}
