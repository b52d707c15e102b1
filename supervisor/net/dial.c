#include "supervisor/net/dial.h"

#include <linux/tcp.h>

static const struct timeval head_start = { .tv_usec = 200 * 1000 };

struct probe {
	struct dial *dial;
	struct endpoint endpoint;
	struct event *settled; /* NULL unless under way */
};

struct dial {
	const struct inside *inside;
	struct probe probes[ARRAY_SIZE(((struct addresses *)NULL)->items)];
	unsigned count, started, under_way;
	int failure;
	struct event *timer;
	dial_done *done;
	void *context;
};

static void advance(struct dial *dial);

/* Returns the socket. */
static int end_probe(struct probe *probe)
{
	int fd = event_get_fd(probe->settled);

	event_free(TAKE(probe->settled));
	probe->dial->under_way--;
	return fd;
}

void dial_cancel(struct dial *dial)
{
	if (!dial)
		return;
	ARRAY_EACH(probe, dial->probes)
		if (probe->settled)
			close(end_probe(probe));
	event_free(dial->timer);
	free(dial);
}

static void conclude(struct dial *dial, int fd, struct endpoint reached)
{
	dial_done *done = dial->done;
	void *context = dial->context;

	dial_cancel(dial);
	done(context, fd, &reached);
}

/* A refusal says more than that this host lacks one of the families. */
static void note_failure(struct dial *dial, int failure)
{
	if (dial->failure != -ECONNREFUSED)
		dial->failure = failure;
}

/* A server may have accepted and hung up already. Reading SO_ERROR would clear that reset, which
 * is for the relay to find, so it is left alone once our SYN has been acknowledged. */
static int connect_result(int fd)
{
	struct tcp_info info = { 0 };
	socklen_t size = sizeof(info);

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
	return info.tcpi_bytes_acked > 0 ? 0 : -abs(socket_get(fd, SOL_SOCKET, SO_ERROR));
}

static void on_settled(evutil_socket_t fd, short events, void *context)
{
	struct probe *probe = context;
	struct dial *dial = probe->dial;
	int result = connect_result(fd);

	(void)events;
	end_probe(probe);
	if (result == 0) {
		conclude(dial, fd, probe->endpoint);
		return;
	}
	close(fd);
	note_failure(dial, result);
	advance(dial);
}

static int start_probe(struct probe *probe)
{
	struct dial *dial = probe->dial;
	int family = endpoint_family(&probe->endpoint);
	AUTO_CLOSE int fd = dial->inside ? inside_socket(dial->inside, family)
					 : socket_open(family, SOCK_STREAM, 0);
	int result = fd < 0 ? fd : endpoint_connect(fd, family, &probe->endpoint);

	if (result < 0 && result != -EINPROGRESS)
		return result;
	probe->settled = must_alloc(
		event_new(event_get_base(dial->timer), take_fd(&fd), EV_WRITE, on_settled, probe));
	event_add(probe->settled, NULL);
	dial->under_way++;
	return 0;
}

static void advance(struct dial *dial)
{
	while (dial->started < dial->count) {
		int result = start_probe(&dial->probes[dial->started++]);

		if (result == 0) {
			if (dial->started < dial->count)
				evtimer_add(dial->timer, &head_start);
			return;
		}
		note_failure(dial, result);
	}
	if (dial->under_way == 0)
		conclude(dial, dial->failure, (struct endpoint){ 0 });
}

static void on_timer(evutil_socket_t fd, short events, void *context)
{
	(void)fd, (void)events;
	advance(context);
}

struct dial *dial_start(struct event_base *base, const struct inside *inside,
			const struct addresses *addresses, uint16_t port, dial_done *done,
			void *context)
{
	struct dial *dial = xcalloc(1, sizeof(*dial));

	*dial = (struct dial){
		.inside = inside,
		.count = addresses->count,
		.failure = -EHOSTUNREACH,
		.timer = must_alloc(evtimer_new(base, on_timer, dial)),
		.done = done,
		.context = context,
	};
	for (unsigned i = 0; i < addresses->count; i++)
		dial->probes[i] = (struct probe){ dial, { addresses->items[i], port }, NULL };
	event_active(dial->timer, EV_TIMEOUT, 0);
	return dial;
}
