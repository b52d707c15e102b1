/* libevent's own server is not used: it reads for as long as packets keep coming, which would let
 * the sandbox stall the loop, and it drops malformed ones uncounted. */
#include "supervisor/net/dns.h"

#include <netdb.h>
#include <sys/utsname.h>
#include <utlist.h>

#include "common/base/text.h"
#include "supervisor/net/acceptor.h"
#include "supervisor/net/advice.h"
#include "supervisor/net/datagram.h"
#include "supervisor/net/dns_message.h"
#include "supervisor/net/proxy.h"

enum {
	PACKETS_PER_TURN = 32,
	WAITING_LIMIT = 1024,
	STREAM_LIMIT = 128,
	LARGEST_QUERY = 2 * NS_PACKETSZ,
	RECEIVE_BUFFER = 1 << 20,
};

struct dns {
	struct net *net;
	struct event *readable;
	struct query *waiting;
	unsigned waiting_count;
	struct acceptor *acceptor;
	struct stream *streams; /* oldest first */
	unsigned stream_count;
};

/* A TCP connection, on which each message follows its length. */
struct stream {
	struct dns *dns;
	struct event *readable;
	uint16_t port;
	bool ended;	  /* the asker has no more to say */
	unsigned waiting; /* its queries that have no answer yet */
	size_t filled;
	uint8_t bytes[NS_INT16SZ + LARGEST_QUERY];
	struct stream *prev, *next;
};

struct query {
	struct dns *dns;
	struct sockaddr_in asker;
	struct stream *stream; /* NULL if it came as a datagram */
	struct dns_question question;
	struct name *name;
	struct name_waiter waiter;
	struct query *prev, *next;
};

/* Stand-ins are IPv4, whatever the server has, so other types get an empty reply. */
static void reply(const struct query *query, ns_rcode code, const struct in6_addr *address)
{
	uint8_t framed[NS_INT16SZ + NS_PACKETSZ], *packet = framed;
	size_t size =
		dns_reply(&query->question, code, query->question.type == ns_t_a ? address : NULL,
			  framed + NS_INT16SZ);

	NS_PUT16(size, packet);
	if (!query->stream) {
		sendto(query->dns->net->inside.dns, packet, size, 0,
		       (const struct sockaddr *)&query->asker, sizeof(query->asker));
		return;
	}

	int fd = event_get_fd(query->stream->readable);

	/* Nothing is kept for an asker that does not read. */
	if (send(fd, framed, NS_INT16SZ + size, MSG_NOSIGNAL) != (ssize_t)(NS_INT16SZ + size))
		shutdown(fd, SHUT_RDWR);
}

static void forget(struct query *query)
{
	names_cancel(query->name, &query->waiter);
	DL_DELETE(query->dns->waiting, query);
	query->dns->waiting_count--;
	if (query->stream)
		query->stream->waiting--;
	free(query);
}

static void close_stream(struct stream *stream)
{
	struct dns *dns = stream->dns;
	int fd = event_get_fd(stream->readable);
	struct query *query, *next;

	DL_FOREACH_SAFE(dns->waiting, query, next)
		if (query->stream == stream)
			forget(query);
	DL_DELETE(dns->streams, stream);
	dns->stream_count--;
	event_free(stream->readable);
	close(fd);
	free(stream);
}

static void on_resolved(void *context)
{
	struct query *query = context;
	struct stream *stream = query->stream;
	int failure = query->name->failure;

	if (failure == 0 && query->question.type == ns_t_a)
		advice_note_answer(query->dns->net, query->name);
	if (failure == 0)
		reply(query, ns_r_noerror, &query->name->stand_in);
	else if (failure == EAI_NONAME || failure == EAI_NODATA)
		reply(query, ns_r_nxdomain, NULL);
	else
		reply(query, ns_r_servfail, NULL);
	forget(query);
	if (stream && stream->ended && !stream->waiting)
		close_stream(stream);
}

static void refuse_for_now(const struct query *query, const char *what)
{
	audit_blind_spot(query->dns->net->audit, what);
	reply(query, ns_r_servfail, NULL);
}

/* The host is asked first, so that a name that does not exist looks that way inside too. */
static void answer_allowed(const struct query *query, const char *text)
{
	struct dns *dns = query->dns;
	struct name *name = names_get(dns->net->names, text);

	if (!name) {
		refuse_for_now(query, "lookups refused because too many names were in use");
	} else if (proxy_serves(dns->net->proxy, text, NET_PORT_ANY)) {
		/* Behind a proxy, the host may be unable to resolve anything. */
		advice_note_answer(dns->net, name);
		reply(query, ns_r_noerror, &name->stand_in);
	} else if (dns->waiting_count == WAITING_LIMIT) {
		refuse_for_now(query, "lookups refused because too many were waiting");
	} else {
		struct query *kept = xcalloc(1, sizeof(*kept));

		*kept = *query;
		kept->name = name;
		kept->waiter = (struct name_waiter){ .done = on_resolved, .context = kept };
		DL_APPEND(dns->waiting, kept);
		dns->waiting_count++;
		if (kept->stream)
			kept->stream->waiting++;
		names_resolve(dns->net->names, name, &kept->waiter);
	}
}

/* Programs expect the machine's name to resolve. */
static bool is_own_name(const char *name)
{
	struct utsname machine;

	return uname(&machine) == 0 && strcasecmp(name, machine.nodename) == 0;
}

static void answer(const struct query *query)
{
	struct net *net = query->dns->net;
	AUTO_FREE char *name = net_name_fold(query->question.name);
	uint16_t type = query->question.type;
	struct judgement judgement = net_judge_lookup(net->policy, name);

	if (strcmp(name, "localhost") == 0 || text_ends_with(name, ".localhost") ||
	    (judgement.verdict == VERDICT_DENIED && is_own_name(name))) {
		struct in6_addr loopback = net_address_from_ipv4(INADDR_LOOPBACK);

		reply(query, ns_r_noerror, &loopback);
		return;
	}
	/* Servers and tools look up the names of their peers unasked, and do without. */
	if (type == ns_t_ptr && judgement.verdict == VERDICT_DENIED &&
	    text_ends_with(name, ".arpa"))
		judgement.level = LEVEL_ROUTINE;

	program_id program = datagrams_sender(net->datagrams, ntohs(query->asker.sin_port));
	bool denied = judgement.verdict == VERDICT_DENIED;
	const struct name *pending = denied && net_ask(net, OP_RESOLVE, name, judgement, program)
					     ? names_get(net->names, name)
					     : NULL;

	net_log(net, OP_RESOLVE, name, judgement, program);
	if (pending)
		reply(query, ns_r_noerror, &pending->stand_in);
	else if (denied)
		reply(query, ns_r_nxdomain, NULL);
	else if (type == ns_t_a || type == ns_t_aaaa)
		answer_allowed(query, name);
	else
		reply(query, ns_r_noerror, NULL);
}

static void take(struct query *query, const uint8_t *packet, size_t size)
{
	if (dns_parse(packet, size, &query->question))
		answer(query);
	else
		audit_blind_spot(query->dns->net->audit, "malformed DNS queries");
}

/* The size of the message being read, with its length, as far as that is known. */
static size_t frame_size(const struct stream *stream)
{
	return NS_INT16SZ +
	       (stream->filled < NS_INT16SZ ? 0 : stream->bytes[0] << 8 | stream->bytes[1]);
}

/* Reads no further than the end of one message, so that the loop gets its turn. */
static void on_stream(evutil_socket_t fd, short events, void *context)
{
	struct stream *stream = context;
	ssize_t size =
		recv(fd, stream->bytes + stream->filled, frame_size(stream) - stream->filled, 0);
	struct query query = { .dns = stream->dns,
			       .asker.sin_port = htons(stream->port),
			       .stream = stream };

	(void)events;
	if (size < 0 && errno == EAGAIN)
		return;
	if (size > 0)
		stream->filled += size;
	if (size <= 0 || frame_size(stream) > sizeof(stream->bytes)) {
		if (stream->filled)
			audit_blind_spot(stream->dns->net->audit, "malformed DNS queries");
		stream->ended = true;
		event_del(stream->readable);
		if (!stream->waiting)
			close_stream(stream);
	} else if (stream->filled == frame_size(stream)) {
		take(&query, stream->bytes + NS_INT16SZ, stream->filled - NS_INT16SZ);
		stream->filled = 0;
	}
}

static void on_connection(void *context, int fd, const struct endpoint *peer)
{
	struct dns *dns = context;
	struct stream *stream = xcalloc(1, sizeof(*stream));

	/* Clients expect a name server to close connections, and ask again. */
	if (dns->stream_count == STREAM_LIMIT)
		close_stream(dns->streams);
	stream->dns = dns;
	stream->port = peer->port;
	stream->readable =
		must_alloc(event_new(dns->net->base, fd, EV_READ | EV_PERSIST, on_stream, stream));
	event_add(stream->readable, NULL);
	DL_APPEND(dns->streams, stream);
	dns->stream_count++;
}

static bool read_query(struct dns *dns)
{
	struct query query = { .dns = dns };
	socklen_t asker_size = sizeof(query.asker);
	uint8_t packet[LARGEST_QUERY];
	ssize_t size = recvfrom(dns->net->inside.dns, packet, sizeof(packet), 0,
				(struct sockaddr *)&query.asker, &asker_size);

	if (size < 0)
		return false;
	take(&query, packet, size);
	return true;
}

static void on_readable(evutil_socket_t fd, short events, void *context)
{
	(void)fd, (void)events;
	for (int turn = 0; turn < PACKETS_PER_TURN && read_query(context); turn++)
		continue;
}

struct dns *dns_new(struct net *net)
{
	struct dns *dns = xcalloc(1, sizeof(*dns));

	socket_set(net->inside.dns, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER);
	dns->net = net;
	dns->readable = must_alloc(
		event_new(net->base, net->inside.dns, EV_READ | EV_PERSIST, on_readable, dns));
	event_add(dns->readable, NULL);
	dns->acceptor = acceptor_new(net->base, net->inside.dns_stream, on_connection, dns);
	return dns;
}

void dns_free(struct dns *dns)
{
	if (!dns)
		return;
	/* What was asked just before the end still belongs in the log. */
	for (int turn = 0; turn < DATAGRAM_BACKLOG && read_query(dns); turn++)
		continue;
	datagrams_count_drops(dns->net, dns->net->inside.dns);
	while (dns->waiting)
		forget(dns->waiting);
	while (dns->streams)
		close_stream(dns->streams);
	acceptor_free(dns->acceptor);
	event_free(dns->readable);
	free(dns);
}
