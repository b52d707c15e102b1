#include "supervisor/record/tallies.h"

#include <sys/mman.h>

#include "common/base/alloc.h"

/* Short runs stay in the small table. The large one gets huge pages, which spare us a page fault
 * and a TLB miss for nearly every entry. */
#define SMALL_CAPACITY (1U << 12)
#define MEDIUM_CAPACITY (1U << 17)
#define LARGE_CAPACITY (1U << 19)

_Static_assert(MOST_TALLIES < LARGE_CAPACITY / 2, "the table must stay half empty");
_Static_assert(MOST_TALLIES < 1U << 18 && sizeof(struct tally) == 16, "numbers must fit");

static struct tally *probe(const struct tallies *tallies, uint64_t hash)
{
	size_t mask = tallies->capacity - 1, index = hash & mask;

	while (tallies->slots[index].number && tallies->slots[index].hash != hash)
		index = (index + 1) & mask;
	return &tallies->slots[index];
}

static void grow(struct tallies *tallies)
{
	struct tallies old = *tallies;

	tallies->capacity = old.capacity < SMALL_CAPACITY    ? SMALL_CAPACITY
			    : old.capacity < MEDIUM_CAPACITY ? MEDIUM_CAPACITY
							     : LARGE_CAPACITY;

	size_t size = tallies->capacity * sizeof(struct tally);
	void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	tallies->slots = must_alloc(slots == MAP_FAILED ? NULL : slots);
	madvise(slots, size, MADV_HUGEPAGE);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].number)
			*probe(tallies, old.slots[i].hash) = old.slots[i];
	tallies_clear(&old);
}

struct tally *tallies_get(struct tallies *tallies, uint64_t hash)
{
	if (tallies->used >= tallies->capacity / 2)
		grow(tallies);

	struct tally *tally = probe(tallies, hash);

	if (!tally->number)
		*tally = (struct tally){ .hash = hash, .number = (uint32_t)++tallies->used };
	return tally;
}

void tallies_prefetch(const struct tallies *tallies, uint64_t hash)
{
	if (tallies->capacity)
		__builtin_prefetch(&tallies->slots[hash & (tallies->capacity - 1)], 1);
}

bool tallies_has(const struct tallies *tallies, uint64_t hash)
{
	return tallies->capacity && probe(tallies, hash)->number;
}

void tallies_clear(struct tallies *tallies)
{
	if (tallies->slots)
		munmap(tallies->slots, tallies->capacity * sizeof(struct tally));
	*tallies = (struct tallies){ 0 };
}
