/* The kernel stamps files with the real time, which archives would record and make would take for
 * the future. So a file written during the run shows the fake time. An older one that would lie in
 * the future shows the second before the clock's start, with its true order kept in the fraction.
 */
#include <string.h>
#include <sys/stat.h>

#include "shim/repeat/library.h"

/* The fraction counts seconds from 2020, in nanoseconds. */
#define ORDER_EPOCH 1577836800

struct times {
	struct timespec accessed, modified, changed;
};

static bool is_since_start(struct timespec time)
{
	int64_t start = clock_setting()->real_start_ns;

	return time_between((struct timespec){ start / SECOND, start % SECOND }, time).tv_sec >= 0;
}

static struct timespec before_start(struct timespec time)
{
	time_t start = clock_setting()->seconds, order = time.tv_sec - ORDER_EPOCH;

	if (time.tv_sec < start - 1)
		return time;
	return (struct timespec){ start - 1, order < 0 ? 0 : order < SECOND ? order : SECOND - 1 };
}

/* Any other time on a file that the run has changed was set on purpose. */
static struct timespec during_run(struct timespec time, struct timespec latest)
{
	return is_since_start(time) && time_between(time, latest).tv_sec >= 0 ? fake_time_at(time)
									      : time;
}

/* Python's compiled modules hold their source's time, and would all look stale. */
static bool is_imported(const char *name)
{
	size_t length = name && name[0] == '/' ? strlen(name) : 0;

	return length > 3 && strcmp(name + length - 3, ".py") == 0;
}

static struct times fake_times(const char *name, struct times real)
{
	if (is_since_start(real.changed))
		return (struct times){ during_run(real.accessed, real_time(CLOCK_REALTIME)),
				       during_run(real.modified, real.changed),
				       fake_time_at(real.changed) };

	struct timespec modified = is_imported(name) ? real.modified : before_start(real.modified);

	return (struct times){ modified, modified, before_start(real.changed) };
}

static int faked(int result, const char *name, struct stat *status)
{
	if (result != 0 || !clock_setting())
		return result;

	struct times times = fake_times(
		name, (struct times){ status->st_atim, status->st_mtim, status->st_ctim });

	status->st_atim = times.accessed;
	status->st_mtim = times.modified;
	status->st_ctim = times.changed;
	return 0;
}

static struct timespec from_statx(struct statx_timestamp time)
{
	return (struct timespec){ time.tv_sec, time.tv_nsec };
}

static struct statx_timestamp to_statx(struct timespec time)
{
	return (struct statx_timestamp){ .tv_sec = time.tv_sec, .tv_nsec = (unsigned)time.tv_nsec };
}

void fake_statx_times(const char *name, void *data)
{
	struct statx *status = data;

	if (!clock_setting())
		return;

	struct timespec born = from_statx(status->stx_btime);
	struct times times = fake_times(name, (struct times){ from_statx(status->stx_atime),
							      from_statx(status->stx_mtime),
							      from_statx(status->stx_ctime) });

	status->stx_atime = to_statx(times.accessed);
	status->stx_mtime = to_statx(times.modified);
	status->stx_ctime = to_statx(times.changed);
	status->stx_btime =
		to_statx(is_since_start(born) ? fake_time_at(born) : before_start(born));
}

/* Some file systems fill in only what is asked for, and the others' times depend on this one. */
WRAPPER(int, statx, (int dir_fd, const char *name, int flags, unsigned mask, void *status))
{
	int result = NEXT(statx)(dir_fd, name, flags, mask | STATX_CTIME | STATX_MTIME, status);

	if (result == 0)
		fake_statx_times(name, status);
	return result;
}

WRAPPER(int, fstatat, (int dir_fd, const char *name, struct stat *status, int flags))
{
	return faked(NEXT(fstatat)(dir_fd, name, status, flags), name, status);
}

WRAPPER(int, stat, (const char *name, struct stat *status))
{
	return faked(NEXT(stat)(name, status), name, status);
}

WRAPPER(int, lstat, (const char *name, struct stat *status))
{
	return faked(NEXT(lstat)(name, status), name, status);
}

WRAPPER(int, fstat, (int fd, struct stat *status))
{
	return faked((int)set_errno(raw_call(SYS_fstat, fd, (long)status, 0, 0, 0, 0)), NULL,
		     status);
}

/* Programs built against glibc before 2.33 call these. */
#define UNUSED __attribute__((unused))

WRAPPER(int, __xstat, (int layout UNUSED, const char *name, struct stat *status))
{
	return wrap_stat(name, status);
}

WRAPPER(int, __lxstat, (int layout UNUSED, const char *name, struct stat *status))
{
	return wrap_lstat(name, status);
}

WRAPPER(int, __fxstat, (int layout UNUSED, int fd, struct stat *status))
{
	return wrap_fstat(fd, status);
}

WRAPPER(int, __fxstatat,
	(int layout UNUSED, int dir_fd, const char *name, struct stat *status, int flags))
{
	return wrap_fstatat(dir_fd, name, status, flags);
}

ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(fstat64, fstat);
ALIAS(fstatat64, fstatat);
ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstat64, __fxstat);
ALIAS(__fxstatat64, __fxstatat);
