/* Calls, other than opens, after which a descriptor or the working directory is a different one. */
#include <stdarg.h>

#include "shim/preload/shim.h"

/* These are called in vfork children and signal handlers, where dlsym is best avoided. */
#define CALL(name, number, a, b, c, ...)                                                           \
	(process_is_direct() ? (int)set_errno(raw_call(number, (long)(a), b, c, 0, 0, 0))          \
			     : NEXT(name)(__VA_ARGS__))

static int moved(int result)
{
	base_forget(AT_FDCWD);
	return result;
}

/* Leaves errno alone unless it fails: Chromium calls chdir in a child that has no thread storage.
 */
static int change_directory(long number, long argument)
{
	long result;

	do
		result = raw_call(number, argument, 0, 0, 0, 0, 0);
	while (result == -EINTR);
	return (int)set_errno(result);
}

WRAPPER(int, chdir, (const char *name))
{
	return moved(process_is_direct() ? change_directory(SYS_chdir, (long)name)
					 : RETRY(-1, NEXT(chdir)(name)));
}

WRAPPER(int, fchdir, (int fd))
{
	return moved(process_is_direct() ? change_directory(SYS_fchdir, fd)
					 : RETRY(-1, NEXT(fchdir)(fd)));
}

WRAPPER(int, dup, (int fd))
{
	return base_derive(CALL(dup, SYS_dup, fd, 0, 0, fd), fd, "");
}

WRAPPER(int, dup3, (int fd, int copy, int flags))
{
	return base_forget(CALL(dup3, SYS_dup3, fd, copy, flags, fd, copy, flags));
}

WRAPPER(int, dup2, (int fd, int copy))
{
	if (fd == copy)
		return NEXT(dup2)(fd, copy);
	return base_forget(CALL(dup2, SYS_dup3, fd, copy, 0, fd, copy));
}

WRAPPER(int, fcntl, (int fd, int command, ...))
{
	va_list rest;

	va_start(rest, command);
	long argument = va_arg(rest, long);
	va_end(rest);

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return base_derive(
			CALL(fcntl, SYS_fcntl, fd, command, argument, fd, command, argument), fd,
			"");
	return NEXT(fcntl)(fd, command, argument);
}
ALIAS(fcntl64, fcntl);
