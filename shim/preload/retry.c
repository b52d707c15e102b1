/* Calls that stay trapped. Those that change a name must be: the supervisor reads the ring first,
 * while the links it has to follow are still there. All we add is another try after a signal. */
#include <string.h>

#include "shim/preload/shim.h"

#define RETRIED(type, name, parameters, arguments)                                                 \
	WRAPPER(type, name, parameters)                                                            \
	{                                                                                          \
		return RETRY(-1, FORWARD(name, arguments));                                        \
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
typedef char *const *words;

/* clang-format off */
RETRIED(int, execve, (path p, words a, words e), (p, a, e))
RETRIED(int, execv, (path p, words a), (p, a))
RETRIED(int, execvp, (path p, words a), (p, a))
RETRIED(int, execvpe, (path p, words a, words e), (p, a, e))
RETRIED(int, mkdir, (path p, mode_t m), (p, m))
RETRIED(int, mkdirat, (int d, path p, mode_t m), (d, p, m))
RETRIED(int, mkfifo, (path p, mode_t m), (p, m))
RETRIED(int, mkfifoat, (int d, path p, mode_t m), (d, p, m))
RETRIED(int, mknod, (path p, mode_t m, dev_t n), (p, m, n))
RETRIED(int, mknodat, (int d, path p, mode_t m, dev_t n), (d, p, m, n))
RETRIED(int, unlink, (path p), (p))
RETRIED(int, unlinkat, (int d, path p, int f), (d, p, f))
RETRIED(int, rmdir, (path p), (p))
RETRIED(int, remove, (path p), (p))
RETRIED(int, rename, (path p, path q), (p, q))
RETRIED(int, renameat, (int d, path p, int e, path q), (d, p, e, q))
RETRIED(int, renameat2, (int d, path p, int e, path q, unsigned f), (d, p, e, q, f))
RETRIED(int, link, (path p, path q), (p, q))
RETRIED(int, linkat, (int d, path p, int e, path q, int f), (d, p, e, q, f))
RETRIED(int, symlink, (path p, path q), (p, q))
RETRIED(int, symlinkat, (path p, int d, path q), (p, d, q))
RETRIED(int, chmod, (path p, mode_t m), (p, m))
RETRIED(int, fchmod, (int d, mode_t m), (d, m))
RETRIED(int, fchmodat, (int d, path p, mode_t m, int f), (d, p, m, f))
RETRIED(int, chown, (path p, uid_t u, gid_t g), (p, u, g))
RETRIED(int, lchown, (path p, uid_t u, gid_t g), (p, u, g))
RETRIED(int, fchownat, (int d, path p, uid_t u, gid_t g, int f), (d, p, u, g, f))
RETRIED(int, truncate, (path p, off_t n), (p, n))
RETRIED(int, utime, (path p, const void *t), (p, t))
RETRIED(int, utimes, (path p, const void *t), (p, t))
RETRIED(int, utimensat, (int d, path p, const void *t, int f), (d, p, t, f))
RETRIED(int, eaccess, (path p, int m), (p, m))
RETRIED(int, bind, (int s, const void *a, unsigned n), (s, a, n))
RETRIED(ssize_t, __readlink_chk, (path p, char *t, size_t n, size_t m), (p, t, n, m))

RETRIED_TEMPLATE(int, -1, mkstemp, (char *pattern), (pattern), 0)
RETRIED_TEMPLATE(int, -1, mkostemp, (char *pattern, int f), (pattern, f), 0)
RETRIED_TEMPLATE(int, -1, mkstemps, (char *pattern, int n), (pattern, n), n)
RETRIED_TEMPLATE(char *, NULL, mkdtemp, (char *pattern), (pattern), 0)
/* clang-format on */

ALIAS(truncate64, truncate);
ALIAS(euidaccess, eaccess);
ALIAS(mkstemp64, mkstemp);
ALIAS(mkostemp64, mkostemp);
ALIAS(mkstemps64, mkstemps);
