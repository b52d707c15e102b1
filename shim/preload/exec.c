/* The exec family, tried again after a signal like the calls in retry.c. */
#include <stdarg.h>

#include "shim/preload/shim.h"

typedef char *const *words;

/* clang-format off */
RETRIED(int, execve, (const char *p, words a, words e), (p, a, e))
RETRIED(int, execv, (const char *p, words a), (p, a))
RETRIED(int, execvp, (const char *p, words a), (p, a))
RETRIED(int, execvpe, (const char *p, words a, words e), (p, a, e))
RETRIED(int, fexecve, (int d, words a, words e), (d, a, e))
/* clang-format on */

enum listed {
	EXECL,
	EXECLE,
	EXECLP
};

/* The words stay on the stack, because the caller may be a vfork child. */
static int exec_listed(enum listed form, const char *path, char *first, va_list rest)
{
	size_t count = 0;
	va_list counting;

	va_copy(counting, rest);
	for (const char *word = first; word; word = va_arg(counting, char *))
		count++;
	va_end(counting);

	char **arguments = __builtin_alloca((count + 1) * sizeof(*arguments));

	arguments[0] = first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	if (form == EXECLE)
		return wrap_execve(path, arguments, va_arg(rest, words));
	return form == EXECLP ? wrap_execvp(path, arguments) : wrap_execv(path, arguments);
}

#define LISTED(name, form)                                                                         \
	WRAPPER(int, name, (const char *path, char *first, ...))                                   \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, first);                                                             \
		int result = exec_listed(form, path, first, rest);                                 \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

LISTED(execl, EXECL)
LISTED(execle, EXECLE)
LISTED(execlp, EXECLP)
