/* Opening files and directories. */
#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "shim/preload/shim.h"

/* Like RETRY, but lets a signal end the wait for a FIFO's other end. */
#define RETRY_OPEN(failure, use, dir_fd, name, call)                                               \
	({                                                                                         \
		__typeof__(call) opened_;                                                          \
		int errno_ = errno;                                                                \
		while ((opened_ = (call)) == (failure) && errno == EINTR &&                        \
		       !call_can_sleep(dir_fd, name))                                              \
			errno = errno_;                                                            \
		if (opened_ == (failure))                                                          \
			hint_path(use, dir_fd, name, errno);                                       \
		opened_;                                                                           \
	})

static enum hint_use use_of(int flags)
{
	return flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? HINT_WRITE : HINT_READ;
}

static int open_at(int dir_fd, const char *name, int flags, mode_t mode)
{
	long result = call_path(&(struct path_call){
		SYS_openat, KIND_OPEN, (unsigned)flags, dir_fd, name, { flags, mode } });

	if (result < 0 && !(flags & O_PATH))
		hint_path(use_of(flags), dir_fd, name, (int)-result);
	return (int)set_errno(result);
}

WRAPPER(int, open, (const char *name, int flags, ...))
{
	mode_t mode = MODE_AFTER(flags);

	if (process_is_direct())
		return open_at(AT_FDCWD, name, flags, mode);
	return RETRY_OPEN(-1, use_of(flags), AT_FDCWD, name, NEXT(open)(name, flags, mode));
}
ALIAS(open64, open);

WRAPPER(int, openat, (int dir_fd, const char *name, int flags, ...))
{
	mode_t mode = MODE_AFTER(flags);

	if (process_is_direct())
		return open_at(dir_fd, name, flags, mode);
	return RETRY_OPEN(-1, use_of(flags), dir_fd, name, NEXT(openat)(dir_fd, name, flags, mode));
}
ALIAS(openat64, openat);

/* What _FORTIFY_SOURCE calls. libc aborts if the flags need a mode, and still should. */
WRAPPER(int, __open_2, (const char *name, int flags))
{
	return __OPEN_NEEDS_MODE(flags) ? NEXT(__open_2)(name, flags) : wrap_open(name, flags);
}
ALIAS(__open64_2, __open_2);

WRAPPER(int, __openat_2, (int dir_fd, const char *name, int flags))
{
	return __OPEN_NEEDS_MODE(flags) ? NEXT(__openat_2)(dir_fd, name, flags)
					: wrap_openat(dir_fd, name, flags);
}
ALIAS(__openat64_2, __openat_2);

WRAPPER(int, creat, (const char *name, mode_t mode))
{
	return wrap_open(name, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
ALIAS(creat64, creat);

WRAPPER(DIR *, opendir, (const char *name))
{
	if (!process_is_direct())
		return RETRY_OPEN(NULL, HINT_READ, AT_FDCWD, name, NEXT(opendir)(name));

	int fd = open_at(AT_FDCWD, name, O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, 0);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !dir)
		raw_call(SYS_close, fd, 0, 0, 0, 0, 0);
	return dir;
}

WRAPPER(FILE *, fopen, (const char *name, const char *mode))
{
	return RETRY_OPEN(NULL, strpbrk(mode, "wa+") ? HINT_WRITE : HINT_READ, AT_FDCWD, name,
			  NEXT(fopen)(name, mode));
}
ALIAS(fopen64, fopen);
