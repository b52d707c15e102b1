/* What the shim knows about the process it is in. */
#include <stdlib.h>
#include <string.h>

#include "common/protocol/hints.h"
#include "shim/preload/shim.h"

/* Go builds programs that have a loader but no libc. The shim must load there, and do nothing. */
extern char **environ __attribute__((weak));

static bool direct;
static bool hinted;
static pid_t owner;
static char **arguments;

static pid_t current_pid(void)
{
	return (pid_t)raw_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
}

/* glibc passes constructors what it passes main. musl passes nothing, so these may be anything. */
__attribute__((constructor)) static void process_start(int count, char **words, char **variables)
{
	if (!&environ)
		return;

	const char *preloads = getenv("LD_PRELOAD");
	const char *last = preloads ? strrchr(preloads, '/') : NULL;

	owner = current_pid();
	direct = last && strcmp(last, "/limen-shim.so") == 0;
	hinted = getenv(HINTS_VARIABLE);
	if (variables == environ &&
	    (uintptr_t)variables - (uintptr_t)words == (count + 1UL) * sizeof(*words))
		arguments = words;
}

bool process_gives_hints(void)
{
	return hinted;
}

bool process_was_told(const char *text)
{
	for (char **word = arguments; word && *word; word++)
		if (word != arguments && strstr(*word, text))
			return true;
	return false;
}

bool process_is_direct(void)
{
	return direct;
}

bool process_owns_memory(void)
{
	return owner == current_pid();
}

WRAPPER(pid_t, fork, (void))
{
	pid_t child = NEXT(fork)();

	if (child == 0)
		owner = current_pid();
	return child;
}

/* gcc's AddressSanitizer refuses to start behind any preloaded library unless told otherwise. */
WRAPPER(const char *, __asan_default_options, (void))
{
	return "verify_asan_link_order=0";
}
