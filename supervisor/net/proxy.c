#include "supervisor/net/proxy.h"

#include <event2/http.h>
#include <resolv.h>
#include <string.h>

#include "common/base/text.h"

static void uri_free(struct evhttp_uri *uri)
{
	if (uri)
		evhttp_uri_free(uri);
}
DEFINE_SLOT(struct evhttp_uri *, uri_free)

static char *authorization(const char *userinfo)
{
	if (!userinfo)
		return xstrdup("");

	size_t size;
	AUTO_FREE char *pair = xasprintf("%s%s", userinfo, strchr(userinfo, ':') ? "" : ":");
	AUTO_FREE char *plain = must_alloc(evhttp_uridecode(pair, 0, &size));
	size_t room = 2 * size + 8;
	AUTO_FREE char *encoded = xcalloc(room, 1);

	b64_ntop((const unsigned char *)plain, size, encoded, room);
	return xasprintf("Proxy-Authorization: Basic %s\r\n", encoded);
}

/* NO_PROXY has no standard, so entries in another program's dialect are skipped. */
static void add_exceptions(struct proxy *proxy, const char *no_proxy)
{
	PARTS_EACH(entry, no_proxy, ", \t") {
		struct net_pattern pattern;
		struct error ignored = { 0 };

		if (net_pattern_parse(entry + (entry[0] == '.'), &pattern, &ignored) == 0)
			VEC_PUSH(&proxy->exceptions, pattern);
	}
}

int proxy_parse(const char *url, const char *no_proxy, struct proxy **ret, struct error *err)
{
	if (!url) {
		*ret = NULL;
		return 0;
	}

	AUTO_FREE char *whole = xasprintf("%s%s", strstr(url, "://") ? "" : "http://", url);
	AUTO(uri_free_slot) struct evhttp_uri *uri = evhttp_uri_parse(whole);
	const char *host = uri ? evhttp_uri_get_host(uri) : NULL;

	if (!host || !host[0] || strlen(host) >= NET_NAME_SIZE || !evhttp_uri_get_scheme(uri))
		return fail(err, EINVAL,
			    "HTTPS_PROXY is not a URL; write http://[USER:PASSWORD@]HOST:PORT, "
			    "with %%XX for special characters");
	if (strcasecmp(evhttp_uri_get_scheme(uri), "http") != 0)
		return fail(err, EINVAL,
			    "HTTPS_PROXY names a %s:// proxy, and 'network filter' can only use an "
			    "http:// one; change or unset it",
			    evhttp_uri_get_scheme(uri));

	struct proxy *proxy = xcalloc(1, sizeof(*proxy));

	proxy->host = host[0] == '[' ? xstrndup(host + 1, strlen(host) - 2) : xstrdup(host);
	proxy->port = evhttp_uri_get_port(uri) < 0 ? 80 : evhttp_uri_get_port(uri);
	proxy->authorization = authorization(evhttp_uri_get_userinfo(uri));
	add_exceptions(proxy, no_proxy ?: "");
	*ret = proxy;
	return 0;
}

static const char *variable(const char *preferred, const char *other)
{
	const char *value = getenv(preferred);

	if (!value || !value[0])
		value = getenv(other);
	return value && value[0] ? value : NULL;
}

int proxy_from_environment(struct proxy **ret, struct error *err)
{
	return proxy_parse(variable("https_proxy", "HTTPS_PROXY"), variable("no_proxy", "NO_PROXY"),
			   ret, err);
}

void proxy_free(struct proxy *proxy)
{
	if (!proxy)
		return;
	free(proxy->host);
	free(proxy->authorization);
	free(proxy->exceptions.items);
	free(proxy);
}

/* Here a name covers its subdomains too, however it is written. */
static bool excepts(const struct net_pattern *pattern, const char *host)
{
	struct in6_addr address;

	if (pattern->kind == NET_ANY)
		return true;
	if (pattern->kind == NET_RANGE)
		return net_address_parse(host, &address) &&
		       net_address_in_range(&address, &pattern->address, pattern->prefix);
	return strcmp(host, pattern->name) == 0 || net_name_is_below(host, pattern->name);
}

bool proxy_serves(const struct proxy *proxy, const char *host, int port)
{
	struct in6_addr address;

	if (!proxy || (net_address_parse(host, &address) && net_address_is_loopback(&address)))
		return false;
	VEC_EACH(pattern, &proxy->exceptions)
		if ((pattern->port <= 0 || pattern->port == port) && excepts(pattern, host))
			return false;
	return true;
}

char *proxy_request(const struct proxy *proxy, const char *target)
{
	return xasprintf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
			 proxy->authorization);
}

int proxy_read_reply(int fd, struct proxy_reply *reply)
{
	char *free_space = reply->text + reply->size;
	ssize_t size = recv(fd, free_space, sizeof(reply->text) - 1 - reply->size, MSG_PEEK);

	if (size <= 0)
		return size < 0 ? -errno : -EPROTO;

	const char *end = memmem(reply->text, reply->size + size, "\r\n\r\n", 4);

	if (end)
		size = end + 4 - free_space;
	if (recv(fd, free_space, size, 0) != size)
		return -EPROTO;
	reply->size += size;
	if (!end)
		return reply->size < sizeof(reply->text) - 1 ? -EAGAIN : -EPROTO;

	long status = strtol(reply->text + strlen("HTTP/1.x"), NULL, 10);

	return text_starts_with(reply->text, "HTTP/1.") && status >= 100 && status <= 999
		       ? (int)status
		       : -EPROTO;
}
