/* One request is under way at a time: the next is not read until this one has been answered. So
 * each is judged by itself, and whatever else the server says ends the connection. */
#include "supervisor/proxy/exchange.h"

#include "common/base/text.h"
#include "policy/judge/requests.h"
#include "policy/language/url_path.h"
#include "supervisor/proxy/swap.h"

enum {
	MOST_RULES_NAMED = 20
};

void exchange_init(struct exchange *exchange, const struct proxy_setup *setup,
		   const struct proxy_connection *peer,
		   void (*report)(const struct proxy_report *report))
{
	*exchange = (struct exchange){
		.setup = setup,
		.peer = *peer,
		.report = report,
		.client = { must_alloc(evbuffer_new()), must_alloc(evbuffer_new()), false },
		.server = { must_alloc(evbuffer_new()), must_alloc(evbuffer_new()), false },
		.entry.id = peer->id,
	};
	message_reset(&exchange->request, HTTP_REQUEST);
	message_reset(&exchange->response, HTTP_RESPONSE);
	/* A server may repeat what it was sent on another port, or under another name. */
	mask_init(&exchange->mask, setup, UINT64_MAX);
}

static void report(struct exchange *exchange, unsigned status)
{
	exchange->entry.status = status;
	exchange->report(&exchange->entry);
	exchange->entry = (struct proxy_report){ .id = exchange->peer.id };
}

void exchange_clear(struct exchange *exchange)
{
	if (exchange->entry.method[0])
		report(exchange, 0);
	message_clear(&exchange->request);
	message_clear(&exchange->response);
	mask_clear(&exchange->mask);
	evbuffer_free(exchange->client.from);
	evbuffer_free(exchange->client.to);
	evbuffer_free(exchange->server.from);
	evbuffer_free(exchange->server.to);
	free(exchange->trouble);
}

/* Answers in the server's place, and ends the connection. */
static void answer(struct exchange *exchange, unsigned status, struct evbuffer *text)
{
	exchange->state = exchange->responding ? EXCHANGE_BROKEN : EXCHANGE_OVER;
	if (!exchange->responding) {
		evbuffer_add_printf(exchange->client.to,
				    "HTTP/1.1 %u %s\r\nContent-Type: text/plain\r\n"
				    "Content-Length: %zu\r\nConnection: close\r\n\r\n",
				    status, http_status_str(status), evbuffer_get_length(text));
		if (strcmp(exchange->entry.method, "HEAD") != 0)
			evbuffer_add_buffer(exchange->client.to, text);
	}
	evbuffer_free(text);
	if (exchange->entry.method[0] || exchange->entry.refusal)
		report(exchange, status);
}

static void fail_gateway(struct exchange *exchange, const char *trouble)
{
	struct evbuffer *text = must_alloc(evbuffer_new());

	evbuffer_add_printf(text, "limen: %s: %s\n", exchange->peer.host, trouble);
	answer(exchange, HTTP_STATUS_BAD_GATEWAY, text);
}

static void refuse(struct exchange *exchange, enum proxy_refusal refusal)
{
	const struct proxy_setup *setup = exchange->setup;
	struct evbuffer *text = must_alloc(evbuffer_new());
	bool limited = web_find_limit(&setup->rules, exchange->peer.host);
	int named = 0;

	evbuffer_add_printf(text, "limen: the sandbox's policy refused %s.\nThe rules for %s:\n",
			    proxy_refusals[refusal].reason, exchange->peer.host);
	VEC_EACH(rule, &setup->rules)
		if ((limited ? web_find_limit(&(struct web_rules){ rule, 1, 1 },
					      exchange->peer.host) != NULL
			     : web_rule_covers(rule, exchange->peer.host, exchange->peer.port)) &&
		    named++ < MOST_RULES_NAMED)
			evbuffer_add_printf(text, "  %s\n", setup->rule_texts.items[rule->rule]);
	if (named > MOST_RULES_NAMED)
		evbuffer_add_printf(text, "  and %d more\n", named - MOST_RULES_NAMED);
	exchange->entry.refusal = refusal;
	answer(exchange, proxy_refusals[refusal].status, text);
}

bool exchange_is_host(const struct exchange *exchange, const char *name)
{
	AUTO_FREE char *folded = net_name_fold(name);
	struct in6_addr named, dialled;

	if (net_address_parse(name, &named) && net_address_parse(exchange->peer.host, &dialled))
		return IN6_ARE_ADDR_EQUAL(&named, &dialled);
	return strcmp(folded, exchange->peer.host) == 0;
}

static bool is_for_host(const struct exchange *exchange)
{
	AUTO_FREE char *name = xstrdup(message_find(&exchange->request, "Host") ?: "");
	AUTO_FREE char *port = xasprintf(":%u", exchange->peer.port);

	if (text_ends_with(name, port))
		name[strlen(name) - strlen(port)] = '\0';
	return message_count(&exchange->request, "Host") == 1 && exchange_is_host(exchange, name);
}

/* Frameworks honour these, with '_' for '-' too. */
static bool overrides(const struct message *request)
{
	static const char *const names[] = { "x-http-method-override", "x-http-method",
					     "x-method-override", "x-original-url",
					     "x-rewrite-url" };

	VEC_EACH(header, &request->headers) {
		AUTO_FREE char *name = net_name_fold(header->name);

		for (char *at = name; (at = strchr(at, '_'));)
			*at = '-';
		if (name_index(names, ARRAY_SIZE(names), name) >= 0)
			return true;
	}
	return false;
}

static enum proxy_refusal judge(const struct exchange *exchange, const char *path)
{
	const struct proxy_connection *peer = &exchange->peer;
	const struct web_rules *rules = &exchange->setup->rules;

	/* An absolute address or a CONNECT asks the server to go on to somewhere else. */
	if (exchange->request.parser.method == HTTP_CONNECT || path[0] != '/' ||
	    !is_for_host(exchange))
		return REFUSAL_HOST;
	if (!web_find_limit(rules, peer->host))
		return REFUSAL_NONE;
	if (!web_find_match(rules, peer->host, peer->port, exchange->entry.method, path))
		return url_path_is_plain(path) ? REFUSAL_RULE : REFUSAL_PATH;
	return overrides(&exchange->request) ? REFUSAL_OVERRIDE : REFUSAL_NONE;
}

/* Connection can name headers for a server's front end to remove, and Upgrade can lead to HTTP/2,
 * whose requests we would not see. */
static void settle_connection(struct exchange *exchange)
{
	struct message *request = &exchange->request;
	enum http_method method = request->parser.method;
	bool has_body = request->chunked ||
			strcmp(message_find(request, "Content-Length") ?: "0", "0") != 0;
	const char *connection = request->parser.http_minor ? NULL : "keep-alive";

	exchange->wants_tunnel = method == HTTP_GET && !has_body &&
				 message_count(request, "Upgrade") == 1 &&
				 strcasecmp(message_find(request, "Upgrade"), "websocket") == 0;
	/* A server that expects no body may read it as one more request. */
	exchange->last =
		!http_should_keep_alive(&request->parser) ||
		(has_body && method != HTTP_POST && method != HTTP_PUT && method != HTTP_PATCH);
	if (exchange->wants_tunnel)
		connection = "Upgrade";
	else if (exchange->last)
		connection = "close";
	message_set(request, "Connection", connection);
	if (!exchange->wants_tunnel)
		message_set(request, "Upgrade", NULL);
	message_set(request, "HTTP2-Settings", NULL);
}

static void pass_request_head(struct exchange *exchange)
{
	struct message *request = &exchange->request;
	struct proxy_report *entry = &exchange->entry;
	AUTO_FREE char *path = xstrndup(request->target, strcspn(request->target, "?"));
	enum proxy_refusal refusal = judge(exchange, path);

	if (refusal)
		return refuse(exchange, refusal);
	if (exchange->trouble) {
		entry->refusal = exchange->unverified ? REFUSAL_UNVERIFIED : REFUSAL_NONE;
		return fail_gateway(exchange, exchange->trouble);
	}
	settle_connection(exchange);

	uint64_t secrets =
		setup_secrets_for(exchange->setup, exchange->peer.host, exchange->peer.port);

	if (exchange->secure && request->parser.method != HTTP_TRACE)
		entry->secrets = swap_stand_ins(exchange->setup, secrets, request);
	/* Any response may repeat a value, which could not be masked if it were compressed. */
	if (secrets) {
		message_set(request, "Accept-Encoding", "identity");
		message_set(request, "Sec-WebSocket-Extensions", NULL);
	}
	message_write_head(request, exchange->server.to);
	exchange->response.bodiless = request->parser.method == HTTP_HEAD;
	exchange->asked = true;
}

static void describe_request(struct exchange *exchange)
{
	const char *target = exchange->request.target ?: "";
	struct proxy_report *entry = &exchange->entry;

	if (exchange->asked || !target[0])
		return;
	snprintf(entry->method, sizeof(entry->method), "%s",
		 http_method_str(exchange->request.parser.method));
	/* Any other form of target may hold a password. */
	snprintf(entry->path, sizeof(entry->path), "%.*s",
		 target[0] == '/' ? (int)strcspn(target, "?#") : 0, target);
}

static bool step_request(struct exchange *exchange)
{
	struct message *request = &exchange->request;
	enum message_event event = exchange->request_ended
					   ? MESSAGE_WANTS_MORE
					   : message_read(request, exchange->client.from);

	if (event != MESSAGE_WANTS_MORE)
		describe_request(exchange);
	switch (event) {
	case MESSAGE_WANTS_MORE:
		if (exchange->client.ended && !exchange->asked)
			exchange->state = EXCHANGE_OVER;
		return false;
	case MESSAGE_HEAD:
		pass_request_head(exchange);
		break;
	case MESSAGE_BODY:
		message_write_body(request, request->body, exchange->server.to);
		break;
	case MESSAGE_END:
		message_write_end(request, exchange->server.to);
		exchange->request_ended = true;
		break;
	case MESSAGE_MALFORMED:
		refuse(exchange, REFUSAL_MALFORMED);
		break;
	case MESSAGE_AMBIGUOUS:
		refuse(exchange, REFUSAL_FRAMING);
		break;
	case MESSAGE_TOO_LARGE:
		refuse(exchange, REFUSAL_TOO_LARGE);
		break;
	}
	return true;
}

static bool is_interim(const struct message *response)
{
	return response->parser.status_code / 100 == 1 && response->parser.status_code != 101;
}

static void pass_response_head(struct exchange *exchange)
{
	struct message *response = &exchange->response;

	if (response->parser.status_code == 101 && !exchange->wants_tunnel)
		return fail_gateway(exchange, "the server switched protocols unasked");
	if (exchange->last && response->parser.status_code >= 200)
		message_set(response, "Connection", "close");
	message_write_head(response, response->body);
	mask_piece(&exchange->mask, response->body, true);
	evbuffer_add_buffer(exchange->client.to, response->body);
	if (is_interim(response))
		return;
	exchange->responding = true;
	report(exchange, response->parser.status_code);
}

static void pass_response_body(struct exchange *exchange, bool last)
{
	struct message *response = &exchange->response;

	mask_piece(&exchange->mask, response->body, last);
	message_write_body(response, response->body, exchange->client.to);
}

static void end_response(struct exchange *exchange)
{
	struct message *response = &exchange->response;

	pass_response_body(exchange, true);
	message_write_end(response, exchange->client.to);
	exchange->response_ended = !is_interim(response);
	if (exchange->response_ended)
		return;
	message_reset(response, HTTP_RESPONSE);
	response->bodiless = exchange->request.parser.method == HTTP_HEAD;
}

/* A client that gets no byte of an answer knows that it may try again, as with any idle server. */
static void follow_server_end(struct exchange *exchange)
{
	bool whole = message_ends_with_connection(&exchange->response);

	if (whole)
		pass_response_body(exchange, true);
	exchange->state = whole || !exchange->responding || exchange->response_ended
				  ? EXCHANGE_OVER
				  : EXCHANGE_BROKEN;
}

static bool step_response(struct exchange *exchange)
{
	bool expected = exchange->asked && !exchange->response_ended;

	switch (expected ? message_read(&exchange->response, exchange->server.from)
			 : MESSAGE_WANTS_MORE) {
	case MESSAGE_WANTS_MORE:
		if (!exchange->trouble &&
		    (exchange->server.ended || evbuffer_get_length(exchange->server.from)))
			follow_server_end(exchange);
		return false;
	case MESSAGE_HEAD:
		pass_response_head(exchange);
		break;
	case MESSAGE_BODY:
		pass_response_body(exchange, false);
		break;
	case MESSAGE_END:
		end_response(exchange);
		break;
	default:
		fail_gateway(exchange, "the response is not well-formed HTTP/1, or has over 64 KiB "
				       "of headers");
	}
	return true;
}

static bool begin_next(struct exchange *exchange)
{
	if (!exchange->request_ended || !exchange->response_ended)
		return false;
	exchange->tunnel = exchange->response.parser.status_code == 101;
	if (!exchange->tunnel && (exchange->last || evbuffer_get_length(exchange->server.from) ||
				  exchange->response.parser.flags & F_CONNECTION_CLOSE))
		exchange->state = EXCHANGE_OVER;
	message_reset(&exchange->request, HTTP_REQUEST);
	message_reset(&exchange->response, HTTP_RESPONSE);
	exchange->asked = exchange->request_ended = false;
	exchange->responding = exchange->response_ended = false;
	return true;
}

/* No byte of a WebSocket can wait for the next, so a value that arrives in two pieces is missed. */
static bool step_tunnel(struct exchange *exchange)
{
	mask_piece(&exchange->mask, exchange->server.from, true);
	evbuffer_add_buffer(exchange->client.to, exchange->server.from);
	evbuffer_add_buffer(exchange->server.to, exchange->client.from);
	if (exchange->server.ended)
		exchange->state = EXCHANGE_OVER;
	return false;
}

void exchange_step(struct exchange *exchange)
{
	for (bool moved = true; moved && exchange->state == EXCHANGE_OPEN;) {
		if (exchange->tunnel)
			moved = step_tunnel(exchange);
		else
			moved = begin_next(exchange) || step_request(exchange) ||
				(exchange->state == EXCHANGE_OPEN && step_response(exchange));
	}
}

bool exchange_has_caught_up(const struct exchange *exchange)
{
	return !evbuffer_get_length(exchange->client.from) || exchange->state != EXCHANGE_OPEN;
}
