/* Waits that end at a time on the wall clock. The caller worked it out from the fake time, and the
 * kernel compares it with the real one. */
#include "shim/repeat/library.h"

const struct timespec *real_deadline(clockid_t clock, const struct timespec *deadline,
				     struct timespec *room)
{
	/* What is invalid must stay so, and "never" must not overflow. */
	if (!deadline || !is_wall_clock(clock) || !clock_setting() || deadline->tv_nsec < 0 ||
	    deadline->tv_nsec >= SECOND || deadline->tv_sec < 0 || deadline->tv_sec > INT64_MAX / 2)
		return deadline;

	struct timespec now = real_time(clock);
	struct timespec left = time_between(fake_time_at(now), *deadline);

	*room = left.tv_sec < 0 ? now : time_after(now, left);
	return room;
}

/* Condition variables and timers do not say which clock they were made for. The nearer one it is.
 */
static clockid_t likely_clock(const struct timespec *deadline)
{
	if (!deadline || deadline->tv_sec < 0 || !clock_setting())
		return CLOCK_MONOTONIC;

	time_t wall = fake_time_at(real_time(CLOCK_REALTIME)).tv_sec;
	time_t monotonic = real_time(CLOCK_MONOTONIC).tv_sec;

	if (wall > monotonic)
		return deadline->tv_sec > (wall + monotonic) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
	return deadline->tv_sec < (wall + monotonic) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

typedef const struct timespec *when;

#define REAL(clock, deadline) real_deadline(clock, deadline, &(struct timespec){ 0 })
#define WALL(deadline) REAL(CLOCK_REALTIME, deadline)

#define WAIT(type, name, parameters, arguments)                                                    \
	WRAPPER(type, name, parameters)                                                            \
	{                                                                                          \
		return NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */              \
	}

/* clang-format off */
WAIT(int, clock_nanosleep, (clockid_t c, int flags, when t, void *left),
     (c, flags, flags & TIMER_ABSTIME ? REAL(c, t) : t, left))
WAIT(int, sem_timedwait, (void *s, when t), (s, WALL(t)))
WAIT(int, sem_clockwait, (void *s, clockid_t c, when t), (s, c, REAL(c, t)))
WAIT(int, pthread_cond_clockwait, (void *v, void *m, clockid_t c, when t), (v, m, c, REAL(c, t)))
WAIT(int, pthread_mutex_timedlock, (void *m, when t), (m, WALL(t)))
WAIT(int, pthread_mutex_clocklock, (void *m, clockid_t c, when t), (m, c, REAL(c, t)))
WAIT(int, pthread_rwlock_timedrdlock, (void *l, when t), (l, WALL(t)))
WAIT(int, pthread_rwlock_timedwrlock, (void *l, when t), (l, WALL(t)))
WAIT(int, pthread_rwlock_clockrdlock, (void *l, clockid_t c, when t), (l, c, REAL(c, t)))
WAIT(int, pthread_rwlock_clockwrlock, (void *l, clockid_t c, when t), (l, c, REAL(c, t)))
WAIT(int, pthread_timedjoin_np, (pthread_t p, void *r, when t), (p, r, WALL(t)))
WAIT(int, pthread_clockjoin_np, (pthread_t p, void *r, clockid_t c, when t), (p, r, c, REAL(c, t)))
WAIT(int, cnd_timedwait, (void *v, void *m, when t), (v, m, WALL(t)))
WAIT(int, mtx_timedlock, (void *m, when t), (m, WALL(t)))
WAIT(int, mq_timedsend, (int q, const char *d, size_t n, unsigned p, when t), (q, d, n, p, WALL(t)))
WAIT(ssize_t, mq_timedreceive, (int q, char *d, size_t n, void *p, when t), (q, d, n, p, WALL(t)))
/* clang-format on */

/* Before glibc 2.36, dlsym gave the 2002 version of this function, whose objects differ. */
WRAPPER(int, pthread_cond_timedwait, (void *condition, void *mutex, when deadline))
{
	static __typeof__(&wrap_pthread_cond_timedwait) _Atomic next;

	if (!next)
		next = next_version("pthread_cond_timedwait", "GLIBC_2.3.2")
			       ?: (void *)NEXT(pthread_cond_timedwait);
	return next(condition, mutex, REAL(likely_clock(deadline), deadline));
}

static const struct itimerspec *real_timer(int flags, const struct itimerspec *timer,
					   struct itimerspec *room)
{
	if (!(flags & TIMER_ABSTIME) || !timer ||
	    !(timer->it_value.tv_sec | timer->it_value.tv_nsec))
		return timer;
	room->it_interval = timer->it_interval;
	room->it_value = *REAL(likely_clock(&timer->it_value), &timer->it_value);
	return room;
}

/* clang-format off */
WAIT(int, timerfd_settime, (int fd, int flags, const struct itimerspec *t, void *old),
     (fd, flags, real_timer(flags, t, &(struct itimerspec){ 0 }), old))
WAIT(int, timer_settime, (timer_t id, int flags, const struct itimerspec *t, void *old),
     (id, flags, real_timer(flags, t, &(struct itimerspec){ 0 }), old))
/* clang-format on */
