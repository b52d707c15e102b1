#include "supervisor/net/acceptor.h"

enum {
	ACCEPTS_PER_TURN = 16
};

static const struct timeval pause_time = { .tv_usec = 100 * 1000 };

struct acceptor {
	struct event *readable, *resume;
	acceptor_callback *callback;
	void *context;
};

void acceptor_poll(struct acceptor *acceptor)
{
	for (int turn = 0; turn < ACCEPTS_PER_TURN; turn++) {
		struct sockaddr_in6 address = { 0 };
		socklen_t size = sizeof(address);
		int fd = accept4(event_get_fd(acceptor->readable), (struct sockaddr *)&address,
				 &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0) {
			/* The listener stays readable, so going on would spin. */
			if (errno != EAGAIN && errno != ECONNABORTED) {
				event_del(acceptor->readable);
				evtimer_add(acceptor->resume, &pause_time);
			}
			return;
		}

		struct endpoint peer = endpoint_from_sockaddr(&address);

		acceptor->callback(acceptor->context, fd, &peer);
	}
}

static void on_event(evutil_socket_t fd, short events, void *context)
{
	struct acceptor *acceptor = context;

	(void)fd;
	if (events & EV_READ)
		acceptor_poll(acceptor);
	else
		event_add(acceptor->readable, NULL);
}

struct acceptor *acceptor_new(struct event_base *base, int listener, acceptor_callback *callback,
			      void *context)
{
	struct acceptor *acceptor = xcalloc(1, sizeof(*acceptor));

	acceptor->readable =
		must_alloc(event_new(base, listener, EV_READ | EV_PERSIST, on_event, acceptor));
	acceptor->resume = must_alloc(evtimer_new(base, on_event, acceptor));
	acceptor->callback = callback;
	acceptor->context = context;
	event_add(acceptor->readable, NULL);
	return acceptor;
}

void acceptor_free(struct acceptor *acceptor)
{
	if (!acceptor)
		return;
	event_free(acceptor->readable);
	event_free(acceptor->resume);
	free(acceptor);
}
