/* limen-repeat.so lives under the same constraints as the shim, and comes just before it. */
#pragma once

#include <time.h>

#include "common/protocol/repeat.h"
#include "shim/preload/shim.h"

#define SECOND 1000000000L

/* clock.c */

/* NULL if the run has no `clock`. */
const struct clock_setting *clock_setting(void);

struct timespec real_time(clockid_t clock);

/* What the clock showed, or will show, at a real time since its start. */
struct timespec fake_time_at(struct timespec real);

/* Replaces what the kernel said about this clock, if it is a wall clock. */
void fake_reading(clockid_t clock, struct timespec *time);

static inline struct timespec time_between(struct timespec from, struct timespec to)
{
	long ns = to.tv_nsec - from.tv_nsec;

	return (struct timespec){ to.tv_sec - from.tv_sec - (ns < 0), ns < 0 ? ns + SECOND : ns };
}

static inline struct timespec time_after(struct timespec time, struct timespec span)
{
	long ns = time.tv_nsec + span.tv_nsec;

	return (struct timespec){ time.tv_sec + span.tv_sec + (ns >= SECOND), ns % SECOND };
}

static inline bool is_wall_clock(clockid_t clock)
{
	return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
	       clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
}

/* deadlines.c */

/* Returns deadline, or room filled with the real time that is as far ahead. */
const struct timespec *real_deadline(clockid_t clock, const struct timespec *deadline,
				     struct timespec *room);

/* file_times.c */

void fake_statx_times(const char *name, void *status);
