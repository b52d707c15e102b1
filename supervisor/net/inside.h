/* The sandbox's network namespace: its addresses, and the sockets that limen owns in it. */
#pragma once

#include "common/base/error.h"
#include "supervisor/net/endpoint.h"

/* Nothing inside may bind a port below 1024, so these are never in a server's way. */
enum {
	DNS_PORT = 53,
	RELAY_PORT = 1009, /* TCP; the UDP port stays closed, to refuse what is aimed at it */
};

/* 198.18.0.0/15 is local inside. Its first address is the sandbox's own, INSIDE_NAMESERVER, and
 * the others stand in for names. */
#define INSIDE_IPV4 0xc6120001u
#define INSIDE_NETMASK 0xfffe0000u

/* Each is negative if missing. */
struct inside {
	int network_ns, user_ns;
	int dns, dns_stream, relay;
	int diag;	/* asks the kernel who listens */
	int refused[2]; /* copies of the UDP packets sent to RELAY_PORT: IPv4, IPv6 */
};

/* Borrows namespace_fd for this call. Even after a failure, release with inside_close(). */
MUST_CHECK int inside_open(struct inside *inside, int namespace_fd, struct error *err);
void inside_close(struct inside *inside);

/* A new non-blocking TCP socket in the namespace, or -errno. */
int inside_socket(const struct inside *inside, int family);

/* Whether this is one of the two addresses that the sandbox has besides loopback. */
bool inside_owns(const struct in6_addr *address);

/* Where to send a socket that was aimed at wanted. It keeps the family and, if that is local
 * inside, the address, which is what getpeername() will show. */
struct endpoint inside_relay_for(const struct endpoint *wanted);
