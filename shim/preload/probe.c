/* stat, access and readlink. */
#include <stdarg.h>
#include <unistd.h>

#include "shim/preload/shim.h"

static long probe(long number, int dir_fd, const char *name, int flags, long a, long b, long c)
{
	enum call_kind kind = number == SYS_readlinkat ? KIND_READLINK : KIND_STAT;

	return set_errno(call_path(
		&(struct path_call){ number, kind, (unsigned)flags, dir_fd, name, { a, b, c } }));
}

static int stat_at(int dir_fd, const char *name, void *status, int flags)
{
	return (int)probe(SYS_newfstatat, dir_fd, name, flags, (long)status, flags, 0);
}

#define PROBE(type, name, parameters, arguments, direct)                                           \
	WRAPPER(type, name, parameters)                                                            \
	{                                                                                          \
		return process_is_direct() ? (type)(direct) : RETRY(-1, FORWARD(name, arguments)); \
	}

/* clang-format off */
PROBE(int, stat, (const char *name, void *status), (name, status),
      stat_at(AT_FDCWD, name, status, 0))
PROBE(int, lstat, (const char *name, void *status), (name, status),
      stat_at(AT_FDCWD, name, status, AT_SYMLINK_NOFOLLOW))
PROBE(int, fstatat, (int dir_fd, const char *name, void *status, int flags),
      (dir_fd, name, status, flags),
      stat_at(dir_fd, name, status, flags))
PROBE(int, statx, (int dir_fd, const char *name, int flags, unsigned mask, void *status),
      (dir_fd, name, flags, mask, status),
      probe(SYS_statx, dir_fd, name, flags, flags, mask, (long)status))
PROBE(int, access, (const char *name, int mode), (name, mode),
      probe(SYS_faccessat, AT_FDCWD, name, 0, mode, 0, 0))
PROBE(ssize_t, readlink, (const char *name, char *text, size_t size), (name, text, size),
      probe(SYS_readlinkat, AT_FDCWD, name, 0, (long)text, (long)size, 0))
PROBE(ssize_t, readlinkat, (int dir_fd, const char *name, char *text, size_t size),
      (dir_fd, name, text, size),
      probe(SYS_readlinkat, dir_fd, name, 0, (long)text, (long)size, 0))
/* clang-format on */

ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(fstatat64, fstatat);

/* libc stands in for faccessat2 where an outer filter refuses it. */
WRAPPER(int, faccessat, (int dir_fd, const char *name, int mode, int flags))
{
	if (process_is_direct()) {
		long number = flags ? SYS_faccessat2 : SYS_faccessat;
		int result = (int)probe(number, dir_fd, name, flags, mode, flags, 0);

		if (result == 0 || errno != ENOSYS)
			return result;
	}
	return RETRY(-1, NEXT(faccessat)(dir_fd, name, mode, flags));
}

/* glibc makes two calls of this, from where no library can see them. make does it for each folder
 * in PATH, for every command. */
WRAPPER(int, euidaccess, (const char *name, int mode))
{
	if (process_is_direct())
		return wrap_faccessat(AT_FDCWD, name, mode & (R_OK | W_OK | X_OK), AT_EACCESS);
	return RETRY(-1, NEXT(euidaccess)(name, mode));
}
ALIAS(eaccess, euidaccess);

/* Programs built against glibc before 2.33 call these. 64-bit Linux has only one layout. */
WRAPPER(int, __xstat, (int layout __attribute__((unused)), const char *name, void *status))
{
	return wrap_stat(name, status);
}
ALIAS(__xstat64, __xstat);

WRAPPER(int, __lxstat, (int layout __attribute__((unused)), const char *name, void *status))
{
	return wrap_lstat(name, status);
}
ALIAS(__lxstat64, __lxstat);

WRAPPER(int, __fxstatat,
	(int layout __attribute__((unused)), int dir_fd, const char *name, void *status, int flags))
{
	return wrap_fstatat(dir_fd, name, status, flags);
}
ALIAS(__fxstatat64, __fxstatat);

/* libuv, and so Node, makes every stat through syscall(). */
WRAPPER(long, syscall, (long number, ...))
{
	long a[6];
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(rest, long);
	va_end(rest);
	if (!process_is_direct())
		return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	if (number == SYS_statx)
		return probe(number, (int)a[0], (const char *)a[1], (int)a[2], a[2], a[3], a[4]);
	return set_errno(raw_call(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}
