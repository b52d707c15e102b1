/* A caller is held while its server is dialled, so that it gets the real outcome. Then its own
 * socket is connected to the relay port, where it is known by its address. The sandbox never
 * holds a socket of the host, and a call that slips past finds no route. */
#include "supervisor/net/tcp.h"

#include <string.h>
#include <utlist.h>

#include <linux/netlink.h>

#include "supervisor/net/acceptor.h"
#include "supervisor/net/caller.h"
#include "supervisor/net/datagram.h"
#include "supervisor/net/listening.h"
#include "supervisor/net/outbound.h"
#include "supervisor/net/socket_pair.h"

enum {
	TICK_MS = 250,
	ARRIVAL_MS = 10 * 1000,
};

struct tcp {
	struct net *net;
	struct acceptor *acceptor;
	struct connection *connections;
	int host_diag;
};

/* A connection until both of its halves exist. */
struct connection {
	struct tcp *tcp;
	struct destination to;
	program_id program;
	struct caller caller;
	struct endpoint source; /* of the caller's socket, once it has been sent to the relay */
	bool awaits_answer;	/* it is refused so far, and somebody has been asked */
	struct outbound *outbound;
	char reached[NET_TARGET_SIZE];
	int inside, outside;
	struct event *tick;
	unsigned waited_ms;
	struct connection *prev, *next;
};

static void forget(struct connection *connection)
{
	struct net *net = connection->tcp->net;

	if (connection->awaits_answer)
		net_log(net, OP_CONNECT, connection->to.target,
			net_judge_target(net->policy, connection->to.target), connection->program);
	DL_DELETE(connection->tcp->connections, connection);
	net->opening--;
	outbound_cancel(connection->outbound);
	event_free(connection->tick);
	free(connection);
}

/* A caller that has been let go already learns of the failure as a reset. */
static void abandon(struct connection *connection, int failure)
{
	caller_refuse(&connection->caller, failure);
	if (connection->inside >= 0)
		socket_reset(connection->inside);
	if (connection->outside >= 0)
		socket_reset(connection->outside);
	forget(connection);
}

static void relay_if_whole(struct connection *connection)
{
	struct traffic label = {
		.target = connection->to.target,
		.address = connection->reached,
		.program = connection->program,
	};

	if (connection->inside < 0 || connection->outside < 0)
		return;
	socket_pair_carry(connection->tcp->net, connection->inside, connection->outside,
			  &connection->to, &label);
	forget(connection);
}

static void on_arrival(void *context, int fd, const struct endpoint *peer)
{
	struct tcp *tcp = context;
	struct endpoint local = endpoint_of_socket(fd);
	struct connection *connection;

	DL_FOREACH(tcp->connections, connection) {
		struct endpoint relay = inside_relay_for(&connection->to.endpoint);

		if (connection->inside < 0 && endpoint_equal(&connection->source, peer) &&
		    endpoint_equal(&relay, &local)) {
			connection->inside = fd;
			relay_if_whole(connection);
			return;
		}
	}
	socket_reset(fd);
}

/* May free the connection. */
static void let_go(struct connection *connection)
{
	struct endpoint relay = inside_relay_for(&connection->to.endpoint);
	int result = caller_redirect(&connection->caller, &relay, &connection->source);

	connection->waited_ms = 0;
	if (result < 0)
		abandon(connection, result);
	else
		acceptor_poll(connection->tcp->acceptor);
}

static void on_dialled(void *context, int fd, const struct endpoint *reached)
{
	struct connection *connection = context;

	connection->outbound = NULL;
	if (fd == -EMFILE || fd == -ENFILE)
		audit_blind_spot(connection->tcp->net->audit, TOO_MANY_CONNECTIONS);
	if (fd < 0) {
		abandon(connection, fd);
		return;
	}
	connection->outside = fd;
	endpoint_format(reached, connection->reached);
	if (caller_is_held(&connection->caller))
		let_go(connection);
	else
		relay_if_whole(connection);
}

static void on_tick(evutil_socket_t fd, short events, void *context)
{
	struct connection *connection = context;

	(void)fd, (void)events;
	connection->waited_ms += TICK_MS;
	if (caller_is_held(&connection->caller)) {
		if (!caller_can_wait(&connection->caller, connection->waited_ms))
			let_go(connection);
	} else if (connection->inside < 0 && connection->waited_ms >= ARRIVAL_MS) {
		abandon(connection, -ETIMEDOUT);
	}
}

static void dial(struct connection *connection)
{
	connection->awaits_answer = false;
	connection->outbound = outbound_start(connection->tcp->net, &connection->to,
					      connection->program, on_dialled, connection);
}

/* A program that waits for its own server to start expects ECONNREFUSED. */
static int refusal_for(const struct destination *to)
{
	return net_address_is_loopback(&to->endpoint.address) ? -ECONNREFUSED : -EACCES;
}

static bool is_allowed(const struct connection *connection)
{
	const struct destination *to = &connection->to;

	return net_judge_target(to->once ?: connection->tcp->net->policy, to->target).verdict ==
	       VERDICT_ALLOWED;
}

void tcp_answer(struct tcp *tcp, const char *target, const struct net_policy *once)
{
	struct connection *connection, *next;

	DL_FOREACH_SAFE(tcp->connections, connection, next) {
		if (!connection->awaits_answer ||
		    (target && strcmp(target, connection->to.target) != 0))
			continue;
		connection->to.once = once;
		if (is_allowed(connection))
			dial(connection);
		else
			abandon(connection, refusal_for(&connection->to));
	}
}

void tcp_reconsider(struct tcp *tcp)
{
	struct connection *connection, *next;

	DL_FOREACH_SAFE(tcp->connections, connection, next) {
		if (connection->awaits_answer && is_allowed(connection))
			dial(connection);
		else if (!connection->awaits_answer && !is_allowed(connection))
			abandon(connection, refusal_for(&connection->to));
	}
}

static void open_connection(struct tcp *tcp, const struct destination *to, program_id program,
			    struct caller *caller, bool allowed)
{
	struct connection *connection;
	struct net *net = tcp->net;

	DL_FOREACH(tcp->connections, connection)
		if (endpoint_equal(&connection->to.endpoint, &to->endpoint) &&
		    caller_resume(&connection->caller, caller))
			return;
	if (!net_admit(net)) {
		caller_refuse(caller, -ENOBUFS);
		return;
	}
	connection = xcalloc(1, sizeof(*connection));
	*connection = (struct connection){
		.tcp = tcp,
		.to = *to,
		.program = program,
		.caller = *caller,
		.awaits_answer = true,
		.inside = -1,
		.outside = -1,
		.tick = must_alloc(event_new(net->base, -1, EV_PERSIST, on_tick, connection)),
	};
	DL_APPEND(tcp->connections, connection);
	event_add(connection->tick, &(struct timeval){ .tv_usec = TICK_MS * 1000 });
	if (allowed)
		dial(connection);
}

/* Whether a connection to loopback can only have been meant for a server of the host. */
static bool is_for_host(struct tcp *tcp, const struct endpoint *wanted, bool allowed)
{
	struct net *net = tcp->net;
	struct endpoint relay = inside_relay_for(wanted);

	if (wanted->port != RELAY_PORT && listening_on_loopback(net->inside.diag, wanted))
		return false;
	if (allowed)
		return true;
	if (net_find_port(net->policy->published.items, net->policy->published.count, wanted->port))
		return false; /* the host's listener is our own */
	if (!listening_at(net->inside.diag, &relay))
		audit_blind_spot(net->audit,
				 "whether connections to loopback were meant for the host");
	return listening_on_loopback(tcp->host_diag, wanted);
}

void tcp_handle(struct tcp *tcp, const struct net_call *call, int fd)
{
	struct endpoint wanted = endpoint_from_sockaddr(&call->address);
	struct caller caller = caller_hold(call, fd);
	struct destination to;

	net_describe(tcp->net, &wanted, &to);

	struct judgement judgement = net_judge_host(tcp->net->policy, to.host, wanted.port);
	bool allowed = judgement.verdict == VERDICT_ALLOWED;
	bool loopback = net_address_is_loopback(&wanted.address);

	if (loopback ? !is_for_host(tcp, &wanted, allowed) : inside_owns(&wanted.address)) {
		if (wanted.port == DNS_PORT)
			datagrams_note_asker(tcp->net->datagrams, fd, call->program);
		if (wanted.port == RELAY_PORT)
			caller_refuse(&caller, -ECONNREFUSED);
		else
			caller_pass(&caller);
	} else if (allowed || net_ask(tcp->net, OP_CONNECT, to.target, judgement, call->program)) {
		open_connection(tcp, &to, call->program, &caller, allowed);
	} else {
		net_log(tcp->net, OP_CONNECT, to.target, judgement, call->program);
		caller_refuse(&caller, refusal_for(&to));
	}
}

struct tcp *tcp_new(struct net *net)
{
	struct tcp *tcp = xcalloc(1, sizeof(*tcp));

	tcp->net = net;
	tcp->acceptor = acceptor_new(net->base, net->inside.relay, on_arrival, tcp);
	tcp->host_diag = socket_open(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
	return tcp;
}

void tcp_free(struct tcp *tcp)
{
	if (!tcp)
		return;
	while (tcp->connections)
		abandon(tcp->connections, -ENETDOWN);
	acceptor_free(tcp->acceptor);
	close_slot(&tcp->host_diag);
	free(tcp);
}
