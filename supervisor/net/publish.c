#include "supervisor/net/publish.h"

#include <utlist.h>

#include "supervisor/net/acceptor.h"
#include "supervisor/net/dial.h"
#include "supervisor/net/relay.h"

struct door {
	int listener;
	struct acceptor *acceptor;
	uint16_t port;
};

/* A client from the host, while its server inside is dialled. */
struct guest {
	struct publisher *publisher;
	int fd;
	struct endpoint peer;
	struct dial *dial;
	struct guest *prev, *next;
};

struct publisher {
	struct net *net;
	VEC(struct door) doors;
	struct guest *guests;
};

static void forget(struct guest *guest)
{
	if (guest->fd >= 0)
		socket_reset(guest->fd);
	dial_cancel(guest->dial);
	DL_DELETE(guest->publisher->guests, guest);
	guest->publisher->net->opening--;
	free(guest);
}

static void on_dialled(void *context, int fd, const struct endpoint *reached)
{
	struct guest *guest = context;
	char target[NET_TARGET_SIZE], address[NET_TARGET_SIZE];

	guest->dial = NULL;
	if (fd >= 0) {
		endpoint_format(reached, target);
		endpoint_format(&guest->peer, address);
		relays_add(guest->publisher->net->relays, fd, take_fd(&guest->fd),
			   &(struct traffic){ .target = target, .address = address });
	}
	forget(guest);
}

static void on_guest(void *context, int fd, const struct endpoint *peer)
{
	struct publisher *publisher = context;
	struct net *net = publisher->net;
	struct endpoint door = endpoint_of_socket(fd);
	struct addresses loopback = addresses_of_loopback(&door.address);

	if (!net_admit(net)) {
		socket_reset(fd);
		return;
	}

	struct guest *guest = xcalloc(1, sizeof(*guest));

	*guest = (struct guest){ .publisher = publisher, .fd = fd, .peer = *peer };
	guest->dial = dial_start(net->base, &net->inside, &loopback, door.port, on_dialled, guest);
	DL_APPEND(publisher->guests, guest);
}

static int open_door(struct publisher *publisher, const struct endpoint *at)
{
	AUTO_CLOSE int fd = socket_open(endpoint_family(at), SOCK_STREAM, 0);

	if (fd < 0)
		return fd;
	socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1);

	int result = endpoint_bind(fd, endpoint_family(at), at);

	if (result < 0)
		return result;
	if (listen(fd, SOMAXCONN) < 0)
		return -errno;

	struct acceptor *acceptor = acceptor_new(publisher->net->base, fd, on_guest, publisher);

	VEC_PUSH(&publisher->doors, (struct door){ take_fd(&fd), acceptor, at->port });
	return 0;
}

void publisher_close(struct publisher *publisher, uint16_t port)
{
	size_t kept = 0;

	VEC_EACH(door, &publisher->doors) {
		if (door->port != port) {
			publisher->doors.items[kept++] = *door;
			continue;
		}
		acceptor_free(door->acceptor);
		close(door->listener);
	}
	publisher->doors.count = kept;
}

int publisher_open(struct publisher *publisher, uint16_t port, struct error *err)
{
	VEC_EACH(door, &publisher->doors)
		if (door->port == port)
			return 0;

	struct endpoint ipv4 = { net_address_from_ipv4(INADDR_LOOPBACK), port };
	int result = open_door(publisher, &ipv4);

	/* Browsers try ::1 first, so another server there would get the user's requests. */
	if (result == 0 &&
	    open_door(publisher, &(struct endpoint){ in6addr_loopback, port }) == -EADDRINUSE)
		result = -EADDRINUSE;
	if (result < 0)
		publisher_close(publisher, port);
	if (result == -EADDRINUSE)
		return fail(err, EADDRINUSE,
			    "publish %u: the host already uses that port; stop its server, or "
			    "choose another port",
			    port);
	if (result == -EACCES)
		return fail(err, EACCES,
			    "publish %u: only root may listen on that port; choose one above 1023",
			    port);
	return result < 0 ? fail_errno(err, -result, "publish %u: cannot listen", port) : 0;
}

int publisher_start(struct net *net, struct error *err)
{
	int result = 0;

	net->publisher = xcalloc(1, sizeof(*net->publisher));
	net->publisher->net = net;
	VEC_EACH(published, &net->policy->published)
		result = result ?: publisher_open(net->publisher, published->port, err);
	return result;
}

void publisher_free(struct publisher *publisher)
{
	if (!publisher)
		return;
	while (publisher->guests)
		forget(publisher->guests);
	while (publisher->doors.count)
		publisher_close(publisher, publisher->doors.items[0].port);
	free(publisher->doors.items);
	free(publisher);
}
