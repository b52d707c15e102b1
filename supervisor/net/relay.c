/* Bytes are spliced through one pipe that all connections share and that is empty between turns.
 * What a receiver has no room for is set aside, and its sender is not read until that has gone,
 * so an idle connection holds no buffer and a stalled one holds at most one pipeful. */
#include "supervisor/net/relay.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "supervisor/net/endpoint.h"

enum {
	PIPE_SIZE = 256 * 1024,
	LAST_WORDS_TURNS = 64,
	KEEPALIVE_SECONDS = 60,
	FLUSH_MS = 3000,
};

enum step {
	STEP_MOVED,
	STEP_NO_DATA,
	STEP_NO_ROOM,
	STEP_ENDED,
	STEP_FAILED,
};

/* One direction. */
struct flow {
	struct relay *relay;
	int from, to;
	struct event *readable, *writable;
	char *held;
	size_t held_start, held_end;
	uint64_t bytes;
	bool ended;
};

struct relay {
	struct relays *relays;
	struct flow out, in;
	char *target, *address;
	program_id program;
	bool failing; /* a failed write takes the error, after which a reset reads as the end */
	struct relay *prev, *next;
};

struct relays {
	struct event_base *base;
	struct audit *audit;
	int pipe[2];
	struct relay *all;
	unsigned count;
};

static enum step send_held(struct flow *flow)
{
	ssize_t sent = send(flow->to, flow->held + flow->held_start,
			    flow->held_end - flow->held_start, MSG_NOSIGNAL);

	if (sent < 0)
		return errno == EAGAIN ? STEP_NO_ROOM : STEP_FAILED;
	flow->bytes += sent;
	flow->held_start += sent;
	if (flow->held_start < flow->held_end)
		return STEP_NO_ROOM;
	free(TAKE(flow->held));
	return STEP_MOVED;
}

static void hold(struct flow *flow, int pipe, size_t size)
{
	flow->held = must_alloc(malloc(size));
	flow->held_start = 0;
	flow->held_end = size;
	/* Anything left in the pipe would go to another connection. */
	if (read(pipe, flow->held, size) != (ssize_t)size)
		abort();
}

static enum step step(struct flow *flow)
{
	const int *pipe = flow->relay->relays->pipe;

	if (flow->ended)
		return STEP_ENDED;
	if (flow->held)
		return send_held(flow);

	ssize_t size = splice(flow->from, NULL, pipe[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);

	/* splice() stops at TCP's urgent mark, where it can even report a false end. */
	if (size == 0 || (size < 0 && errno == EAGAIN)) {
		char byte;

		size = recv(flow->from, &byte, 1, 0);
		if (size > 0)
			size = write(pipe[1], &byte, 1);
	}
	if (size < 0)
		return errno == EAGAIN ? STEP_NO_DATA : STEP_FAILED;
	if (size == 0) {
		flow->ended = true;
		if (!flow->relay->failing)
			shutdown(flow->to, SHUT_WR);
		return STEP_ENDED;
	}

	ssize_t sent = splice(pipe[0], NULL, flow->to, NULL, size, SPLICE_F_NONBLOCK);
	bool failed = sent < 0 && errno != EAGAIN;

	if (sent < 0)
		sent = 0;
	flow->bytes += sent;
	if (sent == size)
		return STEP_MOVED;
	hold(flow, pipe[0], size - sent);
	return failed ? STEP_FAILED : STEP_NO_ROOM;
}

static void close_flow(struct flow *flow, bool failed)
{
	free(flow->held);
	if (failed)
		socket_reset(flow->from);
	else
		close(flow->from);
}

static void finish(struct relay *relay, bool failed)
{
	struct relays *relays = relay->relays;
	struct traffic traffic = {
		.target = relay->target,
		.address = relay->address,
		.program = relay->program,
		.sent = relay->out.bytes,
		.received = relay->in.bytes,
	};

	audit_traffic(relays->audit, &traffic);
	event_free(relay->out.readable);
	event_free(relay->out.writable);
	event_free(relay->in.readable);
	event_free(relay->in.writable);
	close_flow(&relay->out, failed);
	close_flow(&relay->in, failed);
	DL_DELETE(relays->all, relay);
	relays->count--;
	free(relay->target);
	free(relay->address);
	free(relay);
}

/* A peer that hangs up on a request has often said why first; that goes ahead of the reset. */
static void pass_last_words(struct flow *flow)
{
	flow->relay->failing = true;
	for (int turn = 0; turn < LAST_WORDS_TURNS && step(flow) == STEP_MOVED; turn++)
		continue;
}

static void on_ready(evutil_socket_t fd, short events, void *context)
{
	struct flow *flow = context;
	struct relay *relay = flow->relay;
	struct flow *opposite = flow == &relay->out ? &relay->in : &relay->out;

	(void)fd;
	switch (step(flow)) {
	case STEP_MOVED:
	case STEP_NO_DATA:
		if (events & EV_WRITE)
			event_add(flow->readable, NULL);
		break;
	case STEP_NO_ROOM:
		event_del(flow->readable);
		event_add(flow->writable, NULL);
		break;
	case STEP_ENDED:
		event_del(flow->readable);
		if (opposite->ended)
			finish(relay, false);
		break;
	case STEP_FAILED:
		pass_last_words(opposite);
		finish(relay, true);
		break;
	}
}

static void start_flow(struct flow *flow, struct relay *relay, int from, int to)
{
	struct event_base *base = relay->relays->base;

	*flow = (struct flow){ .relay = relay, .from = from, .to = to };
	flow->readable = must_alloc(event_new(base, from, EV_READ | EV_PERSIST, on_ready, flow));
	flow->writable = must_alloc(event_new(base, to, EV_WRITE, on_ready, flow));
	event_add(flow->readable, NULL);
	/* The sender has already chosen how to batch its writes. */
	socket_set(to, IPPROTO_TCP, TCP_NODELAY, 1);
}

void relays_add(struct relays *relays, int inside, int outside, const struct traffic *label)
{
	struct relay *relay = xcalloc(1, sizeof(*relay));

	relay->relays = relays;
	relay->target = xstrdup(label->target);
	relay->address = xstrdup(label->address);
	relay->program = label->program;
	start_flow(&relay->out, relay, inside, outside);
	start_flow(&relay->in, relay, outside, inside);
	/* A program's own keepalives get no further than the relay. */
	socket_set(outside, SOL_SOCKET, SO_KEEPALIVE, 1);
	socket_set(outside, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	DL_APPEND(relays->all, relay);
	relays->count++;
}

void relays_cut(struct relays *relays, bool (*test)(void *context, const char *target),
		void *context)
{
	struct relay *relay, *next;

	DL_FOREACH_SAFE(relays->all, relay, next)
		if (test(context, relay->target) || test(context, relay->address))
			finish(relay, true);
}

unsigned relays_count(const struct relays *relays)
{
	return relays->count;
}

int relays_new(struct event_base *base, struct audit *audit, struct relays **ret, struct error *err)
{
	AUTO_FREE struct relays *relays = xcalloc(1, sizeof(*relays));

	if (pipe2(relays->pipe, O_CLOEXEC | O_NONBLOCK) < 0)
		return fail_errno(err, errno, "cannot make a pipe for the network relay");
	fcntl(relays->pipe[0], F_SETPIPE_SZ, PIPE_SIZE); /* a smaller one is only slower */
	relays->base = base;
	relays->audit = audit;
	*ret = TAKE(relays);
	return 0;
}

static int64_t now_ms(void)
{
	return (int64_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);
}

/* Sends what can be sent now. False if the peer has yet to make room for the rest. */
static bool flush(struct relay *relay, int64_t deadline)
{
	enum step last;

	do
		last = step(&relay->out);
	while (last == STEP_MOVED && now_ms() < deadline);
	/* Closing a socket with unread data would reset it, and lose what it has yet to send. */
	recv(relay->out.to, NULL, INT32_MAX, MSG_TRUNC);
	if (last == STEP_NO_ROOM || last == STEP_MOVED)
		return false;
	finish(relay, last == STEP_FAILED);
	return true;
}

void relays_free(struct relays *relays)
{
	if (!relays)
		return;

	AUTO_FREE struct pollfd *stalled = xcalloc(relays->count + 1, sizeof(*stalled));
	int64_t deadline = now_ms() + FLUSH_MS, left;
	struct relay *relay, *next;
	nfds_t count;

	do {
		count = 0;
		DL_FOREACH_SAFE(relays->all, relay, next)
			if (!flush(relay, deadline))
				stalled[count++] = (struct pollfd){ relay->out.to, POLLOUT, 0 };
		left = deadline - now_ms();
	} while (count > 0 && left > 0 && poll(stalled, count, left) != 0);

	DL_FOREACH_SAFE(relays->all, relay, next) {
		audit_blind_spot(relays->audit, "connections cut at the end with data unsent");
		finish(relay, true);
	}
	close(relays->pipe[0]);
	close(relays->pipe[1]);
	free(relays);
}
