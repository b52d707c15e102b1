/* The same for programs that go through syscall(), as libuv and Rust's standard library do. */
#include <linux/futex.h>
#include <stdarg.h>

#include "shim/repeat/library.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): that is what a system call's arguments are */
WRAPPER(long, syscall, (long number, ...))
{
	struct timespec room;
	long a[6], result;
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(rest, long);
	va_end(rest);
	if (number == SYS_futex &&
	    ((int)a[1] & ~FUTEX_PRIVATE_FLAG) == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME))
		a[3] = (long)real_deadline(CLOCK_REALTIME, (const struct timespec *)a[3], &room);
	do
		result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	while (number == SYS_getrandom && result < 0 && errno == EINTR);
	if (number == SYS_clock_gettime && result == 0)
		fake_reading((clockid_t)a[0], (struct timespec *)a[1]);
	if (number == SYS_statx && result == 0)
		fake_statx_times((const char *)a[1], (void *)a[4]);
	return result;
}
/* NOLINTEND(performance-no-int-to-ptr) */
