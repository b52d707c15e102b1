/* Runs without privilege. Of what the supervisor writes, only the number of bytes matters. */
#include "bpf/relay.h"

#include <malloc.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/protocol/tracer.h"

/* While events keep coming, they are collected this often rather than each waking us. A request to
 * sync cuts the wait short, and then only an event that is half written is waited for. */
#define BATCH_MS 8
#define SYNC_MS 1

struct relay {
	struct program *program;
	struct queue *queue;
	int socket;
	uint64_t lost;	  /* as far as the supervisor has been told */
	uint64_t skipped; /* as of the last sync */
	bool syncing;
	uint64_t sync_position;
};

/* A full queue leaves events in the ring, and the program counts those that do not fit there. */
static bool has_room(const struct relay *relay)
{
	return queue_length(relay->queue) + MESSAGE_MAX <= QUEUE_SIZE;
}

static void add_notice(struct relay *relay, enum message_type type, uint64_t lost)
{
	struct message message = { .size = sizeof(message), .type = type, .lost = lost };

	queue_add(relay->queue, &message, sizeof(message));
}

/* Returns whether the ring held anything, even if it could not be taken yet. */
static bool collect_events(struct relay *relay)
{
	struct ring *ring = &relay->program->ring;
	uint64_t end = ring_end(ring);
	const void *record;
	size_t size;

	if (ring->position == end)
		return false;
	while (ring->position < end && has_room(relay) && (record = ring_take(ring, &size)))
		queue_add(relay->queue, record, size);
	ring_release(ring);
	return true;
}

static void add_notices(struct relay *relay)
{
	if (!has_room(relay))
		return;

	uint64_t lost = program_lost(relay->program) + relay->skipped;

	if (lost > relay->lost) {
		add_notice(relay, MESSAGE_LOST, lost - relay->lost);
		relay->lost = lost;
	}
	if (relay->syncing && relay->program->ring.position >= relay->sync_position) {
		add_notice(relay, MESSAGE_SYNCED, 0);
		relay->syncing = false;
	}
}

/* Returns whether the supervisor is still there. */
static bool wait_for_work(struct relay *relay, bool busy)
{
	struct pollfd polls[] = {
		{ .fd = relay->socket, .events = relay->syncing ? 0 : POLLIN },
		{ .fd = busy ? -1 : relay->program->ring.fd, .events = POLLIN },
	};
	char request;

	if (queue_length(relay->queue) > 0)
		polls[0].events |= POLLOUT;
	if (poll(polls, 2, relay->syncing ? SYNC_MS : busy ? BATCH_MS : -1) < 0)
		return errno == EINTR;
	if (polls[0].revents & (POLLHUP | POLLERR))
		return false;
	if (polls[0].revents & POLLIN) {
		if (recv(relay->socket, &request, 1, MSG_DONTWAIT) <= 0)
			return false;
		relay->syncing = true;
		relay->skipped = program_skipped(relay->program);
		relay->sync_position = ring_end(&relay->program->ring);
	}
	return true;
}

void relay_run(struct program *program, struct queue *queue, int socket)
{
	struct relay relay = { .program = program, .queue = queue, .socket = socket };
	bool busy;

	add_notice(&relay, MESSAGE_READY, 0);
	if (queue_send(queue, socket) < 0)
		return;
	malloc_trim(0); /* what loading used, now that nobody is waiting */
	do {
		busy = collect_events(&relay);
		add_notices(&relay);
	} while (queue_send(queue, socket) == 0 && wait_for_work(&relay, busy));
}
