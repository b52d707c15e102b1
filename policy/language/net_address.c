#include "policy/language/net_address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/alloc.h"

#define IPV4(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

/* 198.18.0.0/15 is missing on purpose: some VPN clients resolve every public name into it. */
static const struct {
	uint32_t first;
	unsigned prefix;
} inner_ipv4[] = {
	{ IPV4(0, 0, 0, 0), 8 },
	{ IPV4(10, 0, 0, 0), 8 },
	{ IPV4(100, 64, 0, 0), 10 }, /* carrier NAT and mesh VPNs */
	{ IPV4(127, 0, 0, 0), 8 },
	{ IPV4(168, 63, 129, 16), 32 }, /* Azure's host agent, which only looks public */
	{ IPV4(169, 254, 0, 0), 16 },
	{ IPV4(172, 16, 0, 0), 12 },
	{ IPV4(192, 0, 0, 0), 24 },
	{ IPV4(192, 168, 0, 0), 16 },
	{ IPV4(224, 0, 0, 0), 3 }, /* multicast, reserved and broadcast */
};

static const struct in6_addr global_unicast = { .s6_addr = { 0x20 } };
static const struct in6_addr teredo = { .s6_addr = { 0x20, 0x01 } };
static const struct in6_addr six_to_four = { .s6_addr = { 0x20, 0x02 } };
static const struct in6_addr nat64 = { .s6_addr = { 0x00, 0x64, 0xff, 0x9b } };

struct in6_addr net_address_from_ipv4(uint32_t number)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), htonl(number) } };
}

uint32_t net_address_to_ipv4(const struct in6_addr *address)
{
	return ntohl(address->s6_addr32[3]);
}

bool net_address_is_ipv4(const struct in6_addr *address)
{
	return IN6_IS_ADDR_V4MAPPED(address);
}

bool net_address_parse(const char *text, struct in6_addr *ret)
{
	size_t length = strlen(text);
	struct in_addr ipv4;

	if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
		AUTO_FREE char *bare = xstrndup(text + 1, length - 2);

		return inet_pton(AF_INET6, bare, ret) == 1;
	}
	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, text, ret) == 1;
	*ret = net_address_from_ipv4(ntohl(ipv4.s_addr));
	return true;
}

void net_address_format(const struct in6_addr *address, char text[static INET6_ADDRSTRLEN])
{
	if (net_address_is_ipv4(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

void net_target_format(const char *host, uint16_t port, char text[static NET_TARGET_SIZE])
{
	snprintf(text, NET_TARGET_SIZE, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

bool net_address_in_range(const struct in6_addr *address, const struct in6_addr *range,
			  unsigned prefix)
{
	unsigned bytes = prefix / 8, bits = prefix % 8;

	if (net_address_is_ipv4(address) && prefix < NET_IPV4_PREFIX)
		return false;
	if (memcmp(address, range, bytes) != 0)
		return false;
	return bits == 0 || (address->s6_addr[bytes] ^ range->s6_addr[bytes]) >> (8 - bits) == 0;
}

struct in6_addr net_address_unwrap(const struct in6_addr *address)
{
	const uint8_t *byte = address->s6_addr;

	if (net_address_in_range(address, &nat64, 96))
		return net_address_from_ipv4(net_address_to_ipv4(address));
	if (net_address_in_range(address, &six_to_four, 16))
		return net_address_from_ipv4(IPV4(byte[2], byte[3], byte[4], byte[5]));
	return *address;
}

bool net_address_is_loopback(const struct in6_addr *address)
{
	uint32_t number = net_address_to_ipv4(address);

	if (net_address_is_ipv4(address))
		return number == 0 || number >> 24 == 127;
	return IN6_IS_ADDR_LOOPBACK(address) || IN6_IS_ADDR_UNSPECIFIED(address);
}

bool net_address_is_public(const struct in6_addr *address)
{
	struct in6_addr real = net_address_unwrap(address);

	if (!net_address_is_ipv4(&real))
		return net_address_in_range(&real, &global_unicast, 3) &&
		       !net_address_in_range(&real, &teredo, 32);
	ARRAY_EACH(range, inner_ipv4) {
		struct in6_addr first = net_address_from_ipv4(range->first);

		if (net_address_in_range(&real, &first, NET_IPV4_PREFIX + range->prefix))
			return false;
	}
	return true;
}
