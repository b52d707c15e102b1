/* One connection through limen-proxy. The first byte is the size of the pieces. After it, each 0xff
 * changes the speaker, and the client starts. */
#include "supervisor/proxy/exchange.h"

#include <sys/param.h>

#include "policy/language/url_path.h"
#include "tests/fuzz/fuzz.h"

#define VALUE "sk-0123456789"

static unsigned passed;

static void on_report(const struct proxy_report *report)
{
	assert(!strchr(report->path, '?') && (!report->secrets || report->method[0]));
	passed += report->method[0] != '\0';
}

static void set_up(struct proxy_setup *setup)
{
	AUTO_JSON json_t *json =
		json_pack("{s[{ssssss}] s[{ssss} {ssss} {ssss}]}", "secrets", "name", "K",
			  "stand_in", "STAND-IN", "value", VALUE, "rules", "directive", "secret",
			  "operand", "K a.test", "directive", "http", "operand", "* a.test/open/*",
			  "directive", "http", "operand", "GET a.test/one");
	struct error err = { 0 };

	assert(setup_read(json, setup, &err) == 0);
}

static bool holds_value(struct evbuffer *buffer)
{
	return evbuffer_search(buffer, VALUE, strlen(VALUE), NULL).pos >= 0;
}

static void check_head(const struct message *request, bool may_hold_value)
{
	AUTO_FREE char *path = xstrndup(request->target, strcspn(request->target, "?"));
	AUTO_FREE char *normal = url_path_normalise(path);

	assert(text_starts_with(normal, "/open/") ||
	       (strcmp(normal, "/one") == 0 && request->parser.method == HTTP_GET));
	assert(!strstr(normal, "/../") && !strstr(normal, "//"));
	assert(strncasecmp(message_find(request, "Host"), "a.test", strlen("a.test")) == 0);
	assert(may_hold_value || !strstr(request->target, VALUE));
	assert(may_hold_value || !strstr(message_find(request, "Cookie") ?: "", VALUE));
}

/* What the server got must read back as requests that were allowed, and no more of them. */
static void check_sent(struct evbuffer *sent, bool tunnel, bool may_hold_value)
{
	AUTO(message_clear) struct message request = { 0 };
	enum message_event event;
	unsigned count = 0;

	message_reset(&request, HTTP_REQUEST);
	while ((!tunnel || count < passed) &&
	       (event = message_read(&request, sent)) != MESSAGE_WANTS_MORE) {
		assert(event <= MESSAGE_END);
		if (event == MESSAGE_HEAD) {
			check_head(&request, may_hold_value);
			assert(++count <= passed);
		}
		assert(may_hold_value || !holds_value(request.body));
		evbuffer_drain(request.body, SIZE_MAX);
		if (event == MESSAGE_END)
			message_reset(&request, HTTP_REQUEST);
	}
}

static void converse(struct exchange *exchange, const uint8_t *data, size_t size)
{
	struct party *speaker = &exchange->client;
	size_t most = data[0] ?: size;

	for (size_t at = 1, length; at < size; at += length) {
		const uint8_t *change = memchr(data + at, 0xff, size - at);

		length = MIN(most, (size_t)((change ?: data + size) - (data + at)));
		evbuffer_add(speaker->from, data + at, length);
		if (!length) {
			speaker = speaker == &exchange->client ? &exchange->server
							       : &exchange->client;
			length = 1;
		}
		exchange_step(exchange);
	}
	exchange->server.ended = true;
	exchange_step(exchange);
	assert(exchange->state != EXCHANGE_OPEN);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(setup_clear) struct proxy_setup setup = { 0 };
	struct evbuffer *sent = must_alloc(evbuffer_new());
	struct exchange exchange;

	set_up(&setup);
	passed = 0;
	exchange_init(&exchange, &setup, &(struct proxy_connection){ 1, "a.test", 443 }, on_report);
	exchange.secure = true;
	if (size)
		converse(&exchange, data, size);

	bool tunnel = exchange.tunnel;

	assert(tunnel || !holds_value(exchange.client.to));
	evbuffer_add_buffer(sent, exchange.server.to);
	exchange_clear(&exchange);
	/* The fuzzer soon learns the value, and has the client say it. */
	check_sent(sent, tunnel,
		   size && memmem(data, size, "sk-", 3) && memmem(data, size, "789", 3));
	evbuffer_free(sent);
	return 0;
}
