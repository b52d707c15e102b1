#include "supervisor/live/web_address.h"

#include <ctype.h>
#include <event2/http.h>
#include <string.h>

#include "common/base/text.h"

#define FIRST_FREE_PORT 1024

/* Reads :PORT if it is there. Returns what follows, or NULL. */
static const char *read_port(const char *at, uint16_t *port)
{
	size_t digits = at[0] == ':' ? strspn(at + 1, "0123456789") : 0;
	unsigned long number = digits ? strtoul(at + 1, NULL, 10) : *port;

	*port = (uint16_t)number;
	at += digits ? digits + 1 : 0;
	return number && number <= UINT16_MAX && strchr("/?#", *at) ? at : NULL;
}

static uint16_t find_callback(const char *rest)
{
	static const char *const loopback[] = { "http://localhost", "http://127.0.0.1",
						"http://[::1]" };
	const char *at = strstr(rest, "?redirect_uri=") ?: strstr(rest, "&redirect_uri=");

	if (!at)
		return 0;
	at = strchr(at, '=') + 1;

	AUTO_FREE char *encoded = xstrndup(at, strcspn(at, "&#"));
	AUTO_FREE char *uri = must_alloc(evhttp_uridecode(encoded, 1, NULL));
	uint16_t port = 0;

	ARRAY_EACH(start, loopback)
		if (text_starts_with(uri, *start) && read_port(uri + strlen(*start), &port))
			return port >= FIRST_FREE_PORT ? port : 0;
	return 0;
}

/* Whoever opens it may well be a shell script. */
static bool is_plain(const char *text)
{
	for (; *text; text++)
		if (*text <= ' ' || *text > '~' || strchr("\"'`$\\<>|", *text))
			return false;
	return true;
}

bool web_address_parse(const char *text, struct web_address *ret)
{
	if (!text_starts_with(text, "https://") || !is_plain(text))
		return false;

	const char *start = text + strlen("https://");
	AUTO_FREE char *written = xstrndup(start, strcspn(start, ":/?#"));
	AUTO_FREE char *host = net_name_fold(written);
	const char *last_label = strrchr(host, '.');
	struct web_address address = { .port = 443 };
	const char *rest = read_port(start + strlen(written), &address.port);

	/* To a browser, 0x7f.1 is a number, and every name under localhost is this machine. */
	if (!rest || !net_name_is_valid(host) || !last_label || !isalpha(last_label[1]) ||
	    strcmp(last_label, ".localhost") == 0)
		return false;
	snprintf(address.host, sizeof(address.host), "%s", host);
	address.callback = find_callback(rest);
	*ret = address;
	return true;
}
