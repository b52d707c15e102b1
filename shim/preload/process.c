/* What the shim knows about the process it is in. */
#include <stdlib.h>
#include <string.h>

#include "shim/preload/shim.h"

static bool direct;
static pid_t owner;

static pid_t current_pid(void)
{
	return (pid_t)raw_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
}

__attribute__((constructor)) static void process_start(void)
{
	const char *preloads = getenv("LD_PRELOAD");
	const char *last = preloads ? strrchr(preloads, '/') : NULL;

	owner = current_pid();
	direct = last && strcmp(last, "/limen-shim.so") == 0;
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
