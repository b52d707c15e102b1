/* Calls that stay trapped. Those that change a name must be: the supervisor reads the ring first,
 * while the links it has to follow are still there. We add another try after a signal. */
#include <string.h>
#include <sys/stat.h>

#include "shim/preload/shim.h"

/* A call that changes the file at dir_fd and target. A missing one is nobody's refusal. */
#define CHANGE(name, parameters, arguments, dir_fd, target)                                        \
	WRAPPER(int, name, parameters)                                                             \
	{                                                                                          \
		int result = RETRY(-1, FORWARD(name, arguments));                                  \
		if (result < 0 && errno != ENOENT)                                                 \
			hint_path(HINT_WRITE, dir_fd, target, errno);                              \
		return result;                                                                     \
	}

/* npm makes each folder on the way to each file, so nearly every mkdir finds one there. Once a
 * program shows that habit it is answered by a look, which is not trapped. */
#define VAIN_CALLS_BEFORE_LOOKING 32

static _Atomic unsigned vain_calls;

static bool is_there(int dir_fd, const char *name)
{
	struct stat status;
	const struct path_call look = {
		SYS_newfstatat, KIND_STAT, AT_SYMLINK_NOFOLLOW,
		dir_fd,		name,	   { (long)&status, AT_SYMLINK_NOFOLLOW }
	};

	return vain_calls >= VAIN_CALLS_BEFORE_LOOKING && process_is_direct() &&
	       call_path(&look) == 0;
}

#define MAKE_FOLDER(name, parameters, arguments, dir_fd)                                           \
	WRAPPER(int, name, parameters)                                                             \
	{                                                                                          \
		if (is_there(dir_fd, p))                                                           \
			return (int)set_errno(-EEXIST);                                            \
		int result = RETRY(-1, FORWARD(name, arguments));                                  \
		vain_calls += result < 0 && errno == EEXIST;                                       \
		if (result < 0 && errno != ENOENT)                                                 \
			hint_path(HINT_WRITE, dir_fd, p, errno);                                   \
		return result;                                                                     \
	}

/* Either end may be what refused. */
#define MOVE(name, parameters, arguments, from_fd, to_fd)                                          \
	WRAPPER(int, name, parameters)                                                             \
	{                                                                                          \
		int result = RETRY(-1, FORWARD(name, arguments));                                  \
		if (result < 0 && errno != ENOENT && !hint_path(HINT_WRITE, to_fd, q, errno))      \
			hint_path(HINT_WRITE, from_fd, p, errno);                                  \
		return result;                                                                     \
	}

/* A failed attempt has already replaced the XXXXXX, which the next one needs back. */
#define RETRIED_TEMPLATE(type, failure, name, parameters, arguments, suffix)                       \
	WRAPPER(type, name, parameters)                                                            \
	{                                                                                          \
		type result;                                                                       \
		while ((result = FORWARD(name, arguments)) == (failure) && errno == EINTR)         \
			memset(pattern + strlen(pattern) - (suffix)-6, 'X', 6);                    \
		return result;                                                                     \
	}

typedef const char *path;

/* clang-format off */
MAKE_FOLDER(mkdir, (path p, mode_t m), (p, m), AT_FDCWD)
MAKE_FOLDER(mkdirat, (int d, path p, mode_t m), (d, p, m), d)
CHANGE(mkfifo, (path p, mode_t m), (p, m), AT_FDCWD, p)
RETRIED(int, mkfifoat, (int d, path p, mode_t m), (d, p, m))
RETRIED(int, mknod, (path p, mode_t m, dev_t n), (p, m, n))
RETRIED(int, mknodat, (int d, path p, mode_t m, dev_t n), (d, p, m, n))
CHANGE(unlink, (path p), (p), AT_FDCWD, p)
CHANGE(unlinkat, (int d, path p, int f), (d, p, f), d, p)
CHANGE(rmdir, (path p), (p), AT_FDCWD, p)
CHANGE(remove, (path p), (p), AT_FDCWD, p)
MOVE(rename, (path p, path q), (p, q), AT_FDCWD, AT_FDCWD)
MOVE(renameat, (int d, path p, int e, path q), (d, p, e, q), d, e)
MOVE(renameat2, (int d, path p, int e, path q, unsigned f), (d, p, e, q, f), d, e)
CHANGE(link, (path p, path q), (p, q), AT_FDCWD, q)
CHANGE(linkat, (int d, path p, int e, path q, int f), (d, p, e, q, f), e, q)
CHANGE(symlink, (path p, path q), (p, q), AT_FDCWD, q)
CHANGE(symlinkat, (path p, int d, path q), (p, d, q), d, q)
CHANGE(chmod, (path p, mode_t m), (p, m), AT_FDCWD, p)
RETRIED(int, fchmod, (int d, mode_t m), (d, m))
CHANGE(fchmodat, (int d, path p, mode_t m, int f), (d, p, m, f), d, p)
RETRIED(int, chown, (path p, uid_t u, gid_t g), (p, u, g))
RETRIED(int, lchown, (path p, uid_t u, gid_t g), (p, u, g))
RETRIED(int, fchownat, (int d, path p, uid_t u, gid_t g, int f), (d, p, u, g, f))
CHANGE(truncate, (path p, off_t n), (p, n), AT_FDCWD, p)
RETRIED(int, utime, (path p, const void *t), (p, t))
RETRIED(int, utimes, (path p, const void *t), (p, t))
RETRIED(int, utimensat, (int d, path p, const void *t, int f), (d, p, t, f))
RETRIED(int, lchmod, (path p, mode_t m), (p, m))
RETRIED(int, lutimes, (path p, const void *t), (p, t))
RETRIED(int, scandir, (path p, void *l, void *f, void *c), (p, l, f, c))
RETRIED(int, bind, (int s, const void *a, unsigned n), (s, a, n))
RETRIED(ssize_t, __readlink_chk, (path p, char *t, size_t n, size_t m), (p, t, n, m))

RETRIED_TEMPLATE(int, -1, mkstemp, (char *pattern), (pattern), 0)
RETRIED_TEMPLATE(int, -1, mkostemp, (char *pattern, int f), (pattern, f), 0)
RETRIED_TEMPLATE(int, -1, mkstemps, (char *pattern, int n), (pattern, n), n)
RETRIED_TEMPLATE(char *, NULL, mkdtemp, (char *pattern), (pattern), 0)
/* clang-format on */

ALIAS(scandir64, scandir);
ALIAS(truncate64, truncate);
ALIAS(mkstemp64, mkstemp);
ALIAS(mkostemp64, mkostemp);
ALIAS(mkstemps64, mkstemps);
