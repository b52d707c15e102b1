/* Every byte of the ring is the sandbox's to write. Our position is kept outside it, each slot is
 * copied before it is read, and one pass never takes more than a ringful. */
#include "supervisor/sense/lane.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "common/protocol/lane.h"

/* At a million calls a second, the ring holds four times this. */
static const struct timeval poll_interval = { .tv_usec = 2000 };

#define BANNED 1
#define PAUSED 2

struct lane {
	int fd;
	struct lane_ring *ring;
	struct event *timer;
	lane_sink *sink;
	void *context;
	uint64_t tail, tail_at_last_poll;
	/* Slots that we passed before their writers had finished, oldest first. */
	uint32_t stragglers[64];
	size_t straggler_count;
};

static bool take(struct lane *lane, uint32_t index)
{
	struct lane_slot *shared = &lane->ring->slots[index];
	struct lane_slot slot;

	if (atomic_load_explicit(&shared->state, memory_order_acquire) != SLOT_READY)
		return false;
	memcpy(&slot, shared, sizeof(slot));
	atomic_store_explicit(&shared->state, SLOT_FREE, memory_order_release);
	slot.path[sizeof(slot.path) - 1] = '\0';
	if (lane_carries(slot.kind) && slot.path[0] == '/')
		lane->sink(lane->context, slot.program,
			   &(struct call){ .kind = slot.kind,
					   .flags = slot.flags,
					   .path = { .name = slot.path },
					   .finished = true,
					   .error = slot.error });
	return true;
}

static void take_stragglers(struct lane *lane)
{
	size_t kept = 0;

	for (size_t i = 0; i < lane->straggler_count; i++)
		if (!take(lane, lane->stragglers[i]))
			lane->stragglers[kept++] = lane->stragglers[i];
	lane->straggler_count = kept;
}

/* One that drops off the list is found on the next lap, or by lane_finish(). */
static void add_straggler(struct lane *lane, uint32_t index)
{
	if (lane->straggler_count == ARRAY_SIZE(lane->stragglers))
		memmove(lane->stragglers, lane->stragglers + 1,
			--lane->straggler_count * sizeof(lane->stragglers[0]));
	lane->stragglers[lane->straggler_count++] = index;
}

void lane_drain(struct lane *lane)
{
	uint64_t head = lane->ring->head;

	take_stragglers(lane);
	if (head - lane->tail > LANE_SLOTS)
		lane->tail = head - LANE_SLOTS;
	while (lane->tail != head) {
		uint32_t index = (uint32_t)(lane->tail++ % LANE_SLOTS);

		if (!take(lane, index))
			add_straggler(lane, index);
		if (lane->tail % 256 == 0 || lane->tail == head)
			lane->ring->tail = lane->tail;
	}
}

void lane_wake(struct lane *lane)
{
	lane_drain(lane);
	evtimer_add(lane->timer, &poll_interval);
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
	struct lane *lane = context;

	lane_drain(lane);
	if (lane->tail != lane->tail_at_last_poll) {
		lane->tail_at_last_poll = lane->tail;
		evtimer_add(lane->timer, &poll_interval);
		return;
	}
	/* A writer that missed the flag has finished its slot, so one more pass finds it. */
	lane->ring->asleep = 1;
	lane_drain(lane);
}

int lane_open(struct event_base *base, lane_sink *sink, void *context, struct lane **ret,
	      struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("limen-lane", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct lane_ring *ring = MAP_FAILED;

	if (fd >= 0 && ftruncate(fd, sizeof(*ring)) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return fail(err, EIO, "cannot make the shim's ring: %s; --trace seccomp needs none",
			    strerror(errno));

	struct lane *lane = xcalloc(1, sizeof(*lane));

	*lane = (struct lane){ .fd = take_fd(&fd), .ring = ring, .sink = sink, .context = context };
	lane->timer = must_alloc(evtimer_new(base, on_timer, lane));
	ring->asleep = 1;
	*ret = lane;
	return 0;
}

int lane_fd(const struct lane *lane)
{
	return lane->fd;
}

uint64_t lane_finish(struct lane *lane)
{
	uint64_t unfinished = 0;

	lane_drain(lane);
	for (uint32_t index = 0; index < LANE_SLOTS && index < lane->tail; index++)
		if (!take(lane, index) && lane->ring->slots[index].state != SLOT_FREE)
			unfinished++;
	return unfinished;
}

void lane_outdate_bases(struct lane *lane)
{
	lane->ring->epoch++;
}

void lane_ban(struct lane *lane, program_id program)
{
	lane->ring->banned[program % LANE_BANS] |= BANNED;
}

void lane_pause(struct lane *lane, bool paused)
{
	ARRAY_EACH(ban, lane->ring->banned)
		*ban = (*ban & BANNED) | (paused ? PAUSED : 0);
}

void lane_free(struct lane *lane)
{
	if (!lane)
		return;
	event_free(lane->timer);
	munmap(lane->ring, sizeof(*lane->ring));
	close(lane->fd);
	free(lane);
}
