/* The wall clock. Monotonic clocks stay real, so sleeps and timeouts take their true time. */
#include <sys/time.h>

#include "shim/repeat/library.h"

static struct clock_setting setting;
static _Atomic enum {
	UNREAD,
	ABSENT,
	PRESENT
} state;

/* Another library's constructor may ask the time before ours has run. The call is unmarked: it is
 * how the supervisor learns that the clock has reached this program. */
const struct clock_setting *clock_setting(void)
{
	if (state == UNREAD) {
		long fd;

		do
			fd = raw_call(SYS_openat, AT_FDCWD, (long)CLOCK_FILE, O_RDONLY | O_CLOEXEC,
				      0, 0, 0);
		while (fd == -EINTR);
		state = raw_call(SYS_read, fd, (long)&setting, sizeof(setting), 0, 0, 0) ==
					sizeof(setting)
				? PRESENT
				: ABSENT;
		raw_call(SYS_close, fd, 0, 0, 0, 0, 0);
	}
	return state == PRESENT ? &setting : NULL;
}

__attribute__((constructor)) static void clock_start(void)
{
	clock_setting();
}

struct timespec fake_time_at(struct timespec real)
{
	struct timespec start = { setting.real_start_ns / SECOND, setting.real_start_ns % SECOND };
	struct timespec first = { setting.seconds, 0 };

	return setting.ticks ? time_after(first, time_between(start, real)) : first;
}

void fake_reading(clockid_t clock, struct timespec *time)
{
	if (is_wall_clock(clock) && clock_setting())
		*time = fake_time_at(*time);
}

WRAPPER(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
	int result = NEXT(clock_gettime)(clock, time);

	if (result == 0)
		fake_reading(clock, time);
	return result;
}
ALIAS(__clock_gettime, clock_gettime);

struct timespec real_time(clockid_t clock)
{
	struct timespec now = { 0 };

	NEXT(clock_gettime)(clock, &now);
	return now;
}

WRAPPER(int, gettimeofday, (struct timeval * time, void *zone))
{
	int result = NEXT(gettimeofday)(time, zone);

	if (result == 0 && time && clock_setting()) {
		struct timespec now = fake_time_at(real_time(CLOCK_REALTIME));

		*time = (struct timeval){ now.tv_sec, now.tv_nsec / 1000 };
	}
	return result;
}

WRAPPER(time_t, time, (time_t * ret))
{
	struct timespec now = real_time(CLOCK_REALTIME);

	fake_reading(CLOCK_REALTIME, &now);
	if (ret)
		*ret = now.tv_sec;
	return now.tv_sec;
}

WRAPPER(int, timespec_get, (struct timespec * time, int base))
{
	int result = NEXT(timespec_get)(time, base);

	if (result == TIME_UTC)
		fake_reading(CLOCK_REALTIME, time);
	return result;
}
