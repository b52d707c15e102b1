/* What the supervisor and limen-repeat.so agree on. That library is preloaded only under `clock`
 * or `seed`. Its settings are files, so that the environment stays the same from run to run. */
#pragma once

#include <stdint.h>

#define CLOCK_FILE "/run/limen/clock" /* holds a struct clock_setting */
#define SEED_FILE "/run/limen/seed"   /* empty */

struct clock_setting {
	int64_t seconds;       /* what the clock shows at first */
	int64_t real_start_ns; /* when that was */
	int64_t ticks;
};

/* Flags for getrandom, which the supervisor answers. */
enum seed_request {
	SEED_WILL_FORK = 0x6c690001, /* returns a ticket */
	SEED_FORKED,		     /* the child hands it in, as the first argument */
};
