#include "policy/git/pointer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"

#define CHECKOUT_PREFIX "gitdir: "

bool git_pointer_parse(const char *bytes, size_t size, enum git_pointer kind,
		       char path[static PATH_MAX])
{
	size_t start = kind == GIT_POINTER_CHECKOUT ? strlen(CHECKOUT_PREFIX) : 0;

	while (size > 0 && (bytes[size - 1] == '\n' || bytes[size - 1] == '\r'))
		size--;
	if (size <= start || size - start >= PATH_MAX ||
	    memcmp(bytes, CHECKOUT_PREFIX, start) != 0 || memchr(bytes, '\0', size))
		return false;
	*(char *)mempcpy(path, bytes + start, size - start) = '\0';
	return true;
}

char *git_file_read(const char *folder, const char *name, size_t limit, size_t *size)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read_fd(fd, limit, &text, size) < 0)
		return NULL;
	return text;
}

char *git_pointer_follow(const char *folder, const char *name)
{
	enum git_pointer kind =
		strcmp(name, ".git") == 0 ? GIT_POINTER_CHECKOUT : GIT_POINTER_PLAIN;
	char named[PATH_MAX];
	size_t size;
	AUTO_FREE char *bytes = git_file_read(folder, name, sizeof(named), &size);

	if (!bytes || !git_pointer_parse(bytes, size, kind, named))
		return NULL;

	AUTO_FREE char *path = path_join(folder, named);

	return realpath(path, NULL);
}
