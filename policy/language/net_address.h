/* Internet addresses of both families in one type: IPv4 is mapped into IPv6. Pure. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* How many leading bits every mapped IPv4 address shares. */
#define NET_IPV4_PREFIX 96

enum {
	NET_NAME_SIZE = 254,		     /* the longest host name, and its NUL */
	NET_TARGET_SIZE = NET_NAME_SIZE + 8, /* HOST:PORT */
};

/* number is in host byte order, as is the result of net_address_to_ipv4(). */
struct in6_addr net_address_from_ipv4(uint32_t number);
uint32_t net_address_to_ipv4(const struct in6_addr *address);
bool net_address_is_ipv4(const struct in6_addr *address);

/* Reads a dotted quad, or an IPv6 address with or without brackets. */
bool net_address_parse(const char *text, struct in6_addr *ret);
void net_address_format(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN]);

/* HOST:PORT, with brackets around an IPv6 address. */
void net_target_format(const char *host, uint16_t port, char text[static NET_TARGET_SIZE]);

/* An IPv6 range never holds an IPv4 address, not even ::/0. */
bool net_address_in_range(const struct in6_addr *address, const struct in6_addr *range,
			  unsigned prefix);

/* The IPv4 address that a NAT64 or 6to4 gateway would deliver to; otherwise address itself. */
struct in6_addr net_address_unwrap(const struct in6_addr *address);

/* Also true of 0.0.0.0 and ::, which connect() takes to mean this machine. */
bool net_address_is_loopback(const struct in6_addr *address);

/* False for loopback, private, link-local, multicast and reserved addresses. */
bool net_address_is_public(const struct in6_addr *address);
