/* A set of numbers that arrive in rising order. Similar runs give evenly spaced ones, and any
 * number of those takes the room of one. */
#pragma once

#include <stdint.h>

#include "common/base/alloc.h"

struct span {
	uint32_t first, step, count;
};

/* Zeroed, it is empty. Release it with free(series.items). */
struct series {
	struct span *items;
	size_t count, capacity;
};

/* Ignores a repeat of the last number. */
static inline void series_add(struct series *series, uint32_t number)
{
	struct span *span = series->count ? &series->items[series->count - 1] : NULL;
	uint32_t last = span ? span->first + span->step * (span->count - 1) : 0;

	if (span && number == last)
		return;
	if (!span || (span->count > 1 && number - last != span->step))
		VEC_PUSH(series, { number, 0, 1 });
	else if (span->count++ == 1)
		span->step = number - last;
}
