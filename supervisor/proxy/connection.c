/* Neither side is read while the other has a buffer's worth waiting, so memory stays flat. Events
 * are edge-triggered, and each one tries everything that could move. */
#include "supervisor/proxy/connection.h"

#include <openssl/err.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <utlist.h>

#include "supervisor/proxy/exchange.h"

enum {
	RECORD_SIZE = 16384,
	BUFFER_SIZE = 4 * RECORD_SIZE,
	TURNS = 16, /* before other connections get theirs */
};

/* For a client to read its refusal: closing a socket with unread data resets it. */
static const struct timeval linger_time = { .tv_sec = 5 };

struct side {
	struct party *party;
	int fd;
	SSL *session; /* NULL for plain HTTP */
	struct event *event;
	size_t retry; /* the size of a write that OpenSSL wants repeated */
	bool deaf;    /* takes no more */
	bool failed;
	uint64_t read, written;
};

struct connection {
	struct connections *connections;
	enum {
		STAGE_UNKNOWN,
		STAGE_HANDSHAKES,
		STAGE_REQUESTS,
		STAGE_LINGERING,
		STAGE_CLOSED,
	} stage;
	struct side client, server;
	struct exchange exchange;
	struct event *next_turn, *timer;
	struct connection *prev, *next;
};

static void close_side(struct side *side, bool reset)
{
	if (reset)
		setsockopt(side->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
			   sizeof(struct linger));
	SSL_free(side->session);
	event_free(side->event);
	close(side->fd);
}

static void tell(struct connection *connection, struct proxy_report report)
{
	report.id = connection->exchange.peer.id;
	connection->connections->report(&report);
}

static void finish(struct connection *connection)
{
	struct connections *connections = connection->connections;

	exchange_clear(&connection->exchange);
	tell(connection, (struct proxy_report){ .type = REPORT_CLOSED,
						.sent = connection->server.written,
						.received = connection->server.read });
	close_side(&connection->client, connection->server.failed && !connection->client.deaf);
	close_side(&connection->server, false);
	event_free(connection->next_turn);
	event_free(connection->timer);
	DL_DELETE(connections->all, connection);
	free(connection);
	if (connections->stopping && !connections->all)
		event_base_loopbreak(connections->base);
}

/* From the result of an OpenSSL call: the bytes moved, 0 at the end, -EAGAIN, or -EIO. */
static ssize_t outcome(const struct side *side, int result)
{
	int error = SSL_get_error(side->session, result);

	if (error == SSL_ERROR_NONE || error == SSL_ERROR_ZERO_RETURN)
		return MAX(result, 0);
	return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? -EAGAIN : -EIO;
}

static bool has_room(const struct evbuffer *buffer)
{
	return evbuffer_get_length(buffer) < BUFFER_SIZE;
}

static bool take_in(struct side *side, const struct side *other)
{
	char bytes[RECORD_SIZE];
	ssize_t size;

	if (side->party->ended || !has_room(side->party->from) || !has_room(other->party->to))
		return false;
	ERR_clear_error();
	if (side->session)
		size = outcome(side, SSL_read(side->session, bytes, sizeof(bytes)));
	else if ((size = read(side->fd, bytes, sizeof(bytes))) < 0)
		size = -errno;
	if (size == -EAGAIN)
		return false;
	side->party->ended = size <= 0;
	side->failed |= size < 0;
	if (size > 0) {
		evbuffer_add(side->party->from, bytes, size);
		side->read += size;
	}
	return true;
}

static bool give_out(struct side *side)
{
	struct evbuffer *waiting = side->party->to;
	ssize_t size = side->retry ?: MIN(evbuffer_get_length(waiting), RECORD_SIZE);

	if (!size)
		return false;
	if (side->deaf)
		return evbuffer_drain(waiting, evbuffer_get_length(waiting)) == 0;

	const void *bytes = must_alloc(evbuffer_pullup(waiting, size));

	side->retry = size;
	ERR_clear_error();
	if (side->session)
		size = outcome(side, SSL_write(side->session, bytes, (int)size));
	else if ((size = write(side->fd, bytes, size)) < 0)
		size = -errno;
	if (size == -EAGAIN)
		return false;
	side->retry = 0;
	/* A server that hangs up on a request has often said why, so it is still read. */
	side->deaf = size <= 0;
	if (size > 0) {
		evbuffer_drain(waiting, size);
		side->written += size;
	}
	return true;
}

/* Tells a side that no more will come, once it has all the rest. Returns whether it knows. */
static bool say_goodbye(struct side *side, bool orderly)
{
	if (side->deaf || evbuffer_get_length(side->party->to))
		return side->deaf;
	ERR_clear_error();
	if (side->session && orderly) {
		int result = SSL_shutdown(side->session);

		if (result < 0 && outcome(side, result) == -EAGAIN)
			return false;
	}
	shutdown(side->fd, SHUT_WR);
	side->deaf = true;
	return true;
}

static bool look_at_first_byte(struct connection *connection)
{
	const struct tls *tls = connection->connections->tls;
	const char *host = connection->exchange.peer.host;
	char first;
	ssize_t size = recv(connection->client.fd, &first, 1, MSG_PEEK);

	if (size < 0 && errno == EAGAIN) {
		/* No server of HTTP speaks first, unless to say that it has waited enough. */
		size = recv(connection->server.fd, &first, 1, MSG_PEEK);
		if (size < 0 && errno == EAGAIN)
			return false;
		if (size > 0 && first != 'H' && first != SSL3_RT_ALERT)
			tell(connection, (struct proxy_report){ .refusal = REFUSAL_NOT_HTTP });
		connection->stage = STAGE_CLOSED;
	} else if (size > 0 && first == SSL3_RT_HANDSHAKE) {
		connection->client.session = tls_accept(tls, connection->client.fd, host);
		connection->server.session = tls_connect(tls, connection->server.fd, host);
		connection->stage = connection->client.session && connection->server.session
					    ? STAGE_HANDSHAKES
					    : STAGE_CLOSED;
	} else {
		connection->stage = STAGE_REQUESTS;
	}
	return true;
}

/* The client is told in an answer to its request, which says more than a failed handshake can. */
static void note_trouble(struct connection *connection)
{
	long verdict = SSL_get_verify_result(connection->server.session);
	struct exchange *exchange = &connection->exchange;

	exchange->unverified = verdict != X509_V_OK;
	if (exchange->unverified)
		exchange->trouble = xasprintf(
			"nothing was sent, because the server's certificate failed verification "
			"(%s); for an authority of your own, start limen with SSL_CERT_FILE",
			X509_verify_cert_error_string(verdict));
	else
		exchange->trouble =
			xasprintf("no TLS with the server (%s)",
				  ERR_reason_error_string(ERR_peek_error()) ?: "it hung up");
	exchange->server.ended = connection->server.deaf = true;
}

static ssize_t shake_hands(const struct side *side)
{
	ERR_clear_error();
	return outcome(side, SSL_do_handshake(side->session));
}

static bool step_handshakes(struct connection *connection)
{
	struct exchange *exchange = &connection->exchange;
	ssize_t client = shake_hands(&connection->client);
	const char *name =
		SSL_get_servername(connection->client.session, TLSEXT_NAMETYPE_host_name);
	bool misnamed = name && !exchange_is_host(exchange, name);

	if (misnamed || (client <= 0 && client != -EAGAIN)) {
		if (misnamed)
			tell(connection, (struct proxy_report){ .refusal = REFUSAL_TLS_NAME });
		else if (ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL) /* it did not just leave */
			tell(connection, (struct proxy_report){ .type = REPORT_DISTRUSTED });
		connection->stage = STAGE_CLOSED;
		return true;
	}

	ssize_t server = exchange->trouble ? -EIO : shake_hands(&connection->server);

	if (server <= 0 && server != -EAGAIN && !exchange->trouble)
		note_trouble(connection);
	if (client == -EAGAIN || server == -EAGAIN)
		return false;
	exchange->secure = server > 0;
	connection->stage = STAGE_REQUESTS;
	return true;
}

static bool nobody_listens(struct connection *connection)
{
	bool all_sent = connection->exchange.client.ended &&
			exchange_has_caught_up(&connection->exchange) &&
			say_goodbye(&connection->server, true);

	return connection->client.deaf ||
	       (all_sent && (connection->client.failed || connection->connections->stopping));
}

static bool step_requests(struct connection *connection)
{
	struct side *client = &connection->client, *server = &connection->server;
	struct exchange *exchange = &connection->exchange;
	bool moved = false;

	if (exchange->state == EXCHANGE_OPEN) {
		moved |= take_in(client, server);
		moved |= take_in(server, client);
		exchange_step(exchange);
	}
	moved |= give_out(server);
	moved |= give_out(client);

	bool over = exchange->state != EXCHANGE_OPEN && !evbuffer_get_length(exchange->client.to);
	/* Only a reset tells the client that a body of no stated length is not whole. */
	bool cut_short =
		over && server->failed && message_ends_with_connection(&exchange->response);

	if (cut_short || nobody_listens(connection)) {
		connection->stage = STAGE_CLOSED;
		return true;
	}
	if (!over || !say_goodbye(client, exchange->state == EXCHANGE_OVER))
		return moved;
	connection->stage = STAGE_LINGERING;
	evtimer_add(connection->timer, &linger_time);
	return true;
}

static bool linger(struct connection *connection)
{
	char bytes[RECORD_SIZE];
	ssize_t size = read(connection->client.fd, bytes, sizeof(bytes));

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size <= 0)
		connection->stage = STAGE_CLOSED;
	return true;
}

static void on_event(evutil_socket_t fd UNUSED, short events UNUSED, void *context)
{
	static bool (*const steps[])(struct connection *) = {
		[STAGE_UNKNOWN] = look_at_first_byte,
		[STAGE_HANDSHAKES] = step_handshakes,
		[STAGE_REQUESTS] = step_requests,
		[STAGE_LINGERING] = linger,
	};
	struct connection *connection = context;

	for (int turn = 0; connection->stage != STAGE_CLOSED; turn++) {
		/* A timer, unlike event_active(), lets the loop look at other sockets first. */
		if (turn == TURNS) {
			evtimer_add(connection->next_turn, &(struct timeval){ 0 });
			return;
		}
		if (!steps[connection->stage](connection))
			return;
	}
	finish(connection);
}

static void on_timeout(evutil_socket_t fd UNUSED, short events UNUSED, void *context)
{
	finish(context);
}

static void open_side(struct connection *connection, struct side *side, struct party *party, int fd)
{
	*side = (struct side){ .party = party, .fd = fd };
	side->event = must_alloc(event_new(connection->connections->base, fd,
					   EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_event,
					   connection));
	event_add(side->event, NULL);
}

void connections_add(struct connections *connections, const struct proxy_connection *peer,
		     int client, int server)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));

	connection->connections = connections;
	connection->next_turn = must_alloc(evtimer_new(connections->base, on_event, connection));
	connection->timer = must_alloc(evtimer_new(connections->base, on_timeout, connection));
	exchange_init(&connection->exchange, connections->setup, peer, connections->report);
	open_side(connection, &connection->client, &connection->exchange.client, client);
	open_side(connection, &connection->server, &connection->exchange.server, server);
	DL_APPEND(connections->all, connection);
}

void connections_stop(struct connections *connections)
{
	struct connection *connection;

	connections->stopping = true;
	DL_FOREACH(connections->all, connection)
		event_active(connection->client.event, EV_READ, 0);
	if (!connections->all)
		event_base_loopbreak(connections->base);
}

void connections_clear(struct connections *connections)
{
	while (connections->all)
		finish(connections->all);
}
