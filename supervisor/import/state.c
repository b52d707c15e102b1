#include "supervisor/import/state.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/folder.h"

int state_read(int top, const char *path, size_t limit, char **ret, size_t *size)
{
	struct stat status;
	int r = top < 0 ? -ENOENT : folder_stat(top, path, &status);

	if (r < 0)
		return r == -ELOOP ? -ENOTDIR : r;
	if (!S_ISREG(status.st_mode))
		return -EEXIST;
	if (!status.st_size)
		return -ENOENT;

	AUTO_CLOSE int fd = folder_open(top, path, O_RDONLY | O_NOCTTY);

	return fd < 0 ? fd : file_read_fd(fd, limit, ret, size);
}

static int make_parent(int top, const char *path, const char **name)
{
	int fd = folder_open_parent(top, path, name);

	if (fd != -ENOENT || *name == path)
		return fd;

	AUTO_FREE char *parent = xstrndup(path, (size_t)(*name - 1 - path));
	const char *last;
	AUTO_CLOSE int above = make_parent(top, parent, &last);

	if (above < 0)
		return above;
	if (mkdirat(above, last, 0700) < 0 && errno != EEXIST)
		return -errno;
	return folder_open(above, last, O_PATH | O_DIRECTORY);
}

int state_write(int top, const char *path, const char *data, size_t size, bool executable)
{
	AUTO_FREE char *draft = xasprintf(".limen-import-%d", getpid());
	const char *name;
	AUTO_CLOSE int folder = make_parent(top, path, &name);

	if (folder < 0)
		return folder;
	unlinkat(folder, draft, 0);

	AUTO_CLOSE int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   executable ? 0700 : 0600);
	int r = fd < 0 ? -errno : file_write_fd(fd, data, size);

	if (r == 0 && renameat(folder, draft, folder, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(folder, draft, 0);
	return r;
}
