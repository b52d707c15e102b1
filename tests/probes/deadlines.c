/* deadlines
 * Waits until 50 ms from now on the wall clock in several ways, and says how long each took. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"

static struct timespec soon(clockid_t clock)
{
	uint64_t ns = clock_ns(clock) + 50 * NS_PER_MS;

	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

static void by_sleep(clockid_t clock, const struct timespec *deadline)
{
	clock_nanosleep(clock, TIMER_ABSTIME, deadline, NULL);
}

static void by_condition(clockid_t clock, const struct timespec *deadline)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_condattr_t attributes;
	pthread_cond_t condition;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, clock);
	pthread_cond_init(&condition, &attributes);
	pthread_mutex_lock(&mutex);
	pthread_cond_timedwait(&condition, &mutex, deadline);
}

static void by_semaphore(clockid_t clock, const struct timespec *deadline)
{
	sem_t semaphore;

	sem_init(&semaphore, 0, 0);
	if (clock == CLOCK_REALTIME)
		sem_timedwait(&semaphore, deadline);
	else
		sem_clockwait(&semaphore, clock, deadline);
}

static void by_timer(clockid_t clock, const struct timespec *deadline)
{
	int fd = timerfd_create(clock, 0);
	uint64_t expiries;

	timerfd_settime(fd, TFD_TIMER_ABSTIME, &(struct itimerspec){ .it_value = *deadline }, NULL);
	if (read(fd, &expiries, sizeof(expiries)) < 0)
		perror("read");
}

int main(void)
{
	void (*const ways[])(clockid_t, const struct timespec *) = { by_sleep, by_condition,
								     by_semaphore, by_timer };

	for (int i = 0; i < 8; i++) {
		clockid_t clock = i < 4 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
		uint64_t began = clock_ns(CLOCK_MONOTONIC);
		struct timespec deadline = soon(clock);

		ways[i % 4](clock, &deadline);
		puts(clock_ns(CLOCK_MONOTONIC) - began >= 49 * NS_PER_MS ? "waited" : "early");
	}
	return 0;
}
