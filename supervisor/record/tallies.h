/* How often each access has happened. Every call that the sandbox makes comes through here, and
 * what that costs is cache misses, so the table is flat and keeps a hash in place of the name.
 * Among the entries that it may hold, two share one with a chance of one in a billion. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_TALLIES 200000

#define MOST_COUNTED ((1U << 22) - 1)

struct tally {
	uint64_t hash;
	uint64_t number : 18; /* counts from 1, in the order of arrival; 0 in a free slot */

	/* For the owner to use. */
	uint64_t count : 22;
	uint64_t command : 22; /* a record has no room for more */
	bool changed : 1, batched : 1;
};

/* Zeroed, it is empty. */
struct tallies {
	struct tally *slots;
	size_t capacity, used;
};

/* The tally for hash, made with a count of 0 if it is new. Valid until the next call. */
struct tally *tallies_get(struct tallies *tallies, uint64_t hash);

/* Starts to bring that tally into the cache. */
void tallies_prefetch(const struct tallies *tallies, uint64_t hash);

bool tallies_has(const struct tallies *tallies, uint64_t hash);

void tallies_clear(struct tallies *tallies);
