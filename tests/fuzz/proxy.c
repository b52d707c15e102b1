/* A proxy's reply; and the same bytes as HTTPS_PROXY, with NO_PROXY after the first newline. */
#include "supervisor/net/proxy.h"

#include <sys/socket.h>

#include "tests/fuzz/fuzz.h"

/* However the URL spells its password, the request has no more lines than we wrote. */
static void check_settings(char *text)
{
	const char *url = strsep(&text, "\n");
	struct error err = { 0 };
	struct proxy *proxy;
	int lines = 0;

	if (proxy_parse(url, text, &proxy, &err) < 0)
		return assert_printable(err.text);

	AUTO_FREE char *request = proxy_request(proxy, "example.com:443");

	for (const char *at = request; *at; at++)
		lines += *at == '\n';
	assert(lines == (proxy->authorization[0] ? 4 : 3));
	assert(!proxy_serves(proxy, "127.0.0.1", 443));
	proxy_serves(proxy, "example.com", 443);
	proxy_free(proxy);
}

/* What follows the reply is the server's, and must stay in the socket. */
static void check_reply(const uint8_t *data, size_t size)
{
	struct proxy_reply reply = { 0 };
	int pair[2], status;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 ||
	    send(pair[0], data, size, MSG_DONTWAIT) != (ssize_t)size)
		abort();
	close(pair[0]);
	while ((status = proxy_read_reply(pair[1], &reply)) == -EAGAIN)
		continue;
	if (status >= 0)
		assert(memmem(data, size, "\r\n\r\n", 4) == data + reply.size - 4);
	close(pair[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);

	check_settings(text);
	check_reply(data, size);
	return 0;
}
