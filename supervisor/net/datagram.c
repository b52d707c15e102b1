/* Connecting a UDP socket sends nothing: glibc does it to sort addresses, and others to learn
 * their own. The send() that would make it an attempt names no address and is not trapped. So the
 * socket is connected to a closed port inside, where a packet is both refused and seen. */
#include "supervisor/net/datagram.h"

#include <netinet/udp.h>

#include <linux/sock_diag.h>

enum {
	PACKETS_PER_TURN = 32
};

struct sender {
	program_id program;
	struct endpoint wanted;
};

struct datagrams {
	struct net *net;
	struct event *refused[2];
	struct sender by_port[UINT16_MAX + 1];
};

static void log_refusal(struct net *net, const struct endpoint *wanted, program_id program)
{
	struct destination to;

	net_describe(net, wanted, &to);
	net_log(net, OP_CONNECT, to.target, net_judge_datagram(net->policy, to.host, wanted->port),
		program);
}

static bool read_refused(struct datagrams *datagrams, int fd)
{
	uint8_t packet[128];
	ssize_t size = recv(fd, packet, sizeof(packet), 0);
	struct udphdr header;

	if (size <= 0)
		return false;

	size_t start = fd == datagrams->net->inside.refused[0] ? (packet[0] & 0xf) * 4 : 0;

	if (start + sizeof(header) > (size_t)size)
		return true;
	memcpy(&header, packet + start, sizeof(header));

	const struct sender *sender = &datagrams->by_port[ntohs(header.source)];

	if (!IN6_IS_ADDR_UNSPECIFIED(&sender->wanted.address))
		log_refusal(datagrams->net, &sender->wanted, sender->program);
	return true;
}

static void on_refused(evutil_socket_t fd, short events, void *context)
{
	(void)events;
	for (int turn = 0; turn < PACKETS_PER_TURN && read_refused(context, fd); turn++)
		continue;
}

/* The port is all that a query tells of its sender, so the socket gets one a moment early. */
void datagrams_note_asker(struct datagrams *datagrams, int fd, program_id program)
{
	if (endpoint_of_socket(fd).port == 0)
		endpoint_bind(fd, socket_get(fd, SOL_SOCKET, SO_DOMAIN), &(struct endpoint){ 0 });
	datagrams->by_port[endpoint_of_socket(fd).port].program = program;
}

static int divert(struct datagrams *datagrams, const struct net_call *call, int fd)
{
	struct endpoint wanted = endpoint_from_sockaddr(&call->address);
	struct endpoint closed = inside_relay_for(&wanted);
	int result = endpoint_connect(fd, call->address.ss_family, &closed);

	if (result == 0)
		datagrams->by_port[endpoint_of_socket(fd).port] =
			(struct sender){ call->program, wanted };
	if (!datagrams->refused[endpoint_family(&wanted) == AF_INET6])
		audit_blind_spot(datagrams->net->audit, "what connected UDP sockets tried to send");
	return result;
}

void datagrams_handle(struct datagrams *datagrams, const struct net_call *call, int fd)
{
	struct endpoint wanted = endpoint_from_sockaddr(&call->address);
	bool udp = socket_get(fd, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_UDP;

	if (net_address_is_loopback(&wanted.address) || inside_owns(&wanted.address)) {
		if (udp && wanted.port == DNS_PORT)
			datagrams_note_asker(datagrams, fd, call->program);
		trap_continue(call->trap);
	} else if (udp && call->kind == NET_CALL_CONNECT) {
		trap_return(call->trap, divert(datagrams, call, fd));
	} else {
		log_refusal(datagrams->net, &wanted, call->program);
		trap_return(call->trap, -EACCES);
	}
}

program_id datagrams_sender(const struct datagrams *datagrams, uint16_t port)
{
	return datagrams->by_port[port].program;
}

void datagrams_count_drops(struct net *net, int fd)
{
	uint32_t figures[SK_MEMINFO_VARS] = { 0 };
	socklen_t size = sizeof(figures);

	getsockopt(fd, SOL_SOCKET, SO_MEMINFO, figures, &size);
	if (figures[SK_MEMINFO_DROPS] > 0)
		audit_lost(net->audit, figures[SK_MEMINFO_DROPS]);
}

struct datagrams *datagrams_new(struct net *net)
{
	struct datagrams *datagrams = xcalloc(1, sizeof(*datagrams));

	datagrams->net = net;
	for (size_t i = 0; i < ARRAY_SIZE(datagrams->refused); i++) {
		if (net->inside.refused[i] < 0)
			continue;
		datagrams->refused[i] =
			must_alloc(event_new(net->base, net->inside.refused[i],
					     EV_READ | EV_PERSIST, on_refused, datagrams));
		event_add(datagrams->refused[i], NULL);
	}
	return datagrams;
}

void datagrams_free(struct datagrams *datagrams)
{
	if (!datagrams)
		return;
	ARRAY_EACH(event, datagrams->refused) {
		if (!*event)
			continue;

		int fd = event_get_fd(*event);

		for (int turn = 0; turn < DATAGRAM_BACKLOG && read_refused(datagrams, fd); turn++)
			continue;
		event_free(*event);
	}
	free(datagrams);
}
