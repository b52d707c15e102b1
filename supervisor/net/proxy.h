/* The HTTP proxy that the host itself has to use, as HTTPS_PROXY and NO_PROXY describe it. */
#pragma once

#include "policy/judge/network.h"

struct proxy {
	char *host;
	uint16_t port;
	char *authorization; /* a whole header line, or empty */
	VEC(struct net_pattern) exceptions;
};

/* Either text may be NULL. Stores NULL if there is no proxy. No message repeats the URL, which
 * may hold a password. */
MUST_CHECK int proxy_parse(const char *url, const char *no_proxy, struct proxy **ret,
			   struct error *err);
MUST_CHECK int proxy_from_environment(struct proxy **ret, struct error *err);
void proxy_free(struct proxy *proxy);

/* Whether connections to a folded name or an address go through it; with NET_PORT_ANY, whether
 * some do. proxy may be NULL. */
bool proxy_serves(const struct proxy *proxy, const char *host, int port);

/* The request for a tunnel to HOST:PORT, which the caller frees. */
NEVER_NULL char *proxy_request(const struct proxy *proxy, const char *target);

/* The proxy's reply so far. Starts zeroed. */
struct proxy_reply {
	char text[4096];
	size_t size;
};

/* Reads more of the reply, and none of what follows it. Returns the HTTP status, -EAGAIN until the
 * reply is whole, or another -errno. */
int proxy_read_reply(int fd, struct proxy_reply *reply);
