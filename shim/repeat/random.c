/* The supervisor answers getrandom and the opening of /dev/urandom. This steers to it what would
 * pass it by: glibc's getrandom in the vDSO, which reseeds on a timer, and opens in the lane. */
#include <stdarg.h>
#include <string.h>
#include <sys/auxv.h>

#include "shim/repeat/library.h"

#pragma weak getauxval /* a program may have a loader but no libc */

static long patient_call(long number, long a, long b, long c)
{
	long result;

	do
		result = raw_call(number, a, b, c, 0, 0, 0);
	while (result == -EINTR);
	return result;
}

static bool is_seeded(void)
{
	static _Atomic enum {
		UNKNOWN,
		NO_SEED,
		SEEDED
	} state;

	if (state == UNKNOWN)
		state = patient_call(SYS_faccessat, AT_FDCWD, (long)SEED_FILE, 0) == 0 ? SEEDED
										       : NO_SEED;
	return state == SEEDED;
}

WRAPPER(ssize_t, getrandom, (void *data, size_t size, unsigned flags))
{
	return set_errno(patient_call(SYS_getrandom, (long)data, (long)size, flags));
}

WRAPPER(int, getentropy, (void *data, size_t size))
{
	return size > 256 ? (int)set_errno(-EIO) : wrap_getrandom(data, size, 0) < 0 ? -1 : 0;
}

WRAPPER(void, arc4random_buf, (void *data, size_t size))
{
	for (size_t done = 0; done < size;) {
		ssize_t more = wrap_getrandom((char *)data + done, size - done, 0);

		if (more < 0)
			__builtin_trap();
		done += (size_t)more;
	}
}

WRAPPER(uint32_t, arc4random, (void))
{
	uint32_t value = 0;

	wrap_arc4random_buf(&value, sizeof(value));
	return value;
}

WRAPPER(uint32_t, arc4random_uniform, (uint32_t bound))
{
	uint32_t value;

	if (bound < 2)
		return 0;
	/* The lowest few would make some results likelier than others. */
	while ((value = wrap_arc4random()) < -bound % bound)
		continue;
	return value % bound;
}

/* libc has taken its stack canary from there already. Go and others seed themselves from it. */
__attribute__((constructor)) static void replace_startup_bytes(void)
{
	long bytes = getauxval ? (long)getauxval(AT_RANDOM) : 0;

	if (bytes && is_seeded())
		patient_call(SYS_getrandom, bytes, 16, 0);
}

WRAPPER(pid_t, fork, (void))
{
	long ticket = is_seeded() ? patient_call(SYS_getrandom, 0, 0, SEED_WILL_FORK) : -1;
	pid_t child = NEXT(fork)();

	if (child == 0 && ticket >= 0)
		patient_call(SYS_getrandom, ticket, 0, SEED_FORKED);
	return child;
}

WRAPPER(int, openat, (int dir_fd, const char *name, int flags, ...))
{
	if (name && (strcmp(name, "/dev/urandom") == 0 || strcmp(name, "/dev/random") == 0))
		return (int)set_errno(patient_call(SYS_openat, dir_fd, (long)name, flags));
	return NEXT(openat)(dir_fd, name, flags, MODE_AFTER(flags));
}

WRAPPER(int, open, (const char *name, int flags, ...))
{
	return wrap_openat(AT_FDCWD, name, flags, MODE_AFTER(flags));
}

WRAPPER(int, __open_2, (const char *name, int flags))
{
	return __OPEN_NEEDS_MODE(flags) ? NEXT(__open_2)(name, flags) : wrap_open(name, flags);
}

ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(__open64_2, __open_2);
