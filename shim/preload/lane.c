/* The writing end of the lane. */
#include <string.h>
#include <sys/mman.h>

#include "common/protocol/climb.h"
#include "shim/preload/shim.h"

/* Joining costs about as much as this many trapped calls, which is all that many programs make. */
#define CALLS_BEFORE_JOINING 4

static struct lane_ring *_Atomic joined;
static uint32_t program;
static _Atomic int calls;

static long knock(enum lane_request request, const void *argument)
{
	long result;

	do
		result = raw_call(SYS_openat, LANE_DOOR, 0, request, (long)argument, 0, 0);
	while (result == -EINTR);
	return result;
}

static void join(void)
{
	long answer = knock(LANE_JOIN, NULL);

	if (answer < 0)
		return;

	int fd = (int)(answer & INT32_MAX);
	long address = raw_call(SYS_mmap, 0, sizeof(struct lane_ring), PROT_READ | PROT_WRITE,
				MAP_SHARED, fd, 0);

	raw_call(SYS_close, fd, 0, 0, 0, 0, 0);
	program = (uint32_t)(answer >> 32);
	if (address > 0)
		joined = (struct lane_ring *)address;
}

struct lane_ring *lane_enter(void)
{
	struct lane_ring *ring = joined;

	if (ring)
		return ring->banned[program % LANE_BANS] ? NULL : ring;
	if (calls <= CALLS_BEFORE_JOINING && calls++ == CALLS_BEFORE_JOINING)
		join();
	return NULL;
}

/* Links such as /proc/self/fd/3 can only be followed while we wait. */
static bool leads_through_proc(const char *path)
{
	return strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/dev/fd", 7) == 0 ||
	       strncmp(path, "/dev/std", 8) == 0;
}

/* Returns the size with the NUL, or 0 if the path cannot go through the ring. */
static size_t spell_path(const struct path_call *call, uint32_t epoch, char path[LANE_PATH_SIZE])
{
	const char *name = call->name;
	size_t start = 0;

	if (name[0] != '/') {
		start = base_path(call->dir_fd, epoch, path);
		if (start == 0)
			return 0;
		start = climb(path, start, &name);
		path[start++] = '/';
	}

	size_t size = strlen(name) + 1;

	if (start + size > LANE_PATH_SIZE)
		return 0;
	memcpy(path + start, name, size);
	return leads_through_proc(path) ? 0 : start + size;
}

/* A free slot was last in the supervisor's cache, and the wait for it is half of a report's cost.
 */
static void fetch_for_writing(const struct lane_slot *slot)
{
#ifdef __x86_64__
	__asm__ volatile("prefetchw (%0); prefetchw 64(%0)" : : "r"(slot));
#else
	__builtin_prefetch(slot, 1);
#endif
}

static struct lane_slot *claim_slot(struct lane_ring *ring)
{
	uint64_t ticket = ring->head;
	uint32_t expected = SLOT_FREE;

	do {
		if ((int64_t)(ticket - ring->tail) >= LANE_SLOTS)
			return NULL;
	} while (!atomic_compare_exchange_weak(&ring->head, &ticket, ticket + 1));

	struct lane_slot *slot = &ring->slots[ticket % LANE_SLOTS];

	fetch_for_writing(&ring->slots[(ticket + 2) % LANE_SLOTS]);
	return atomic_compare_exchange_strong(&slot->state, &expected, SLOT_WRITING) ? slot : NULL;
}

void lane_report(struct lane_ring *ring, const struct path_call *call, int error)
{
	char path[LANE_PATH_SIZE];
	size_t size = spell_path(call, ring->epoch, path);
	struct lane_slot *slot = size ? claim_slot(ring) : NULL;

	/* Waiting here when the ring is full is what keeps events from being lost. */
	if (!slot) {
		knock(LANE_REPORT, &(struct lane_report){ call->kind, call->flags, error,
							  call->dir_fd, (uintptr_t)call->name });
		return;
	}
	slot->program = program;
	slot->kind = (uint16_t)call->kind;
	slot->flags = call->flags;
	slot->error = (uint16_t)error;
	memcpy(slot->path, path, size);
	slot->state = SLOT_READY;
	if (ring->asleep && atomic_exchange(&ring->asleep, 0))
		knock(LANE_WAKE, NULL);
}
