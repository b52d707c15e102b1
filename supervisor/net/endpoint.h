/* An address and a port, and the few socket chores that every part of the relay shares. */
#pragma once

#include <sys/socket.h>

#include "policy/language/net_address.h"

struct endpoint {
	struct in6_addr address;
	uint16_t port;
};

/* One host's addresses, best first. */
struct addresses {
	struct in6_addr items[8];
	unsigned count;
};

struct endpoint endpoint_from_sockaddr(const void *sockaddr);

/* Port 0 if the socket is not bound. */
struct endpoint endpoint_of_socket(int fd);

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
void endpoint_format(const struct endpoint *endpoint, char text[static NET_TARGET_SIZE]);

/* AF_INET for a mapped address, else AF_INET6. */
int endpoint_family(const struct endpoint *endpoint);

/* connect() and bind() with an address of this family. Each returns 0 or -errno. */
int endpoint_connect(int fd, int family, const struct endpoint *endpoint);
int endpoint_bind(int fd, int family, const struct endpoint *endpoint);

/* The loopback address of each family; if near is one itself, it comes first. */
struct addresses addresses_of_loopback(const struct in6_addr *near);

/* A non-blocking socket, or -errno. */
int socket_open(int family, int type, int protocol);

/* An integer option's value, or -errno. */
int socket_get(int fd, int level, int option);
void socket_set(int fd, int level, int option, int value);

/* Closes a TCP socket so that its peer sees a failure, not the end of the data. */
void socket_reset(int fd);
