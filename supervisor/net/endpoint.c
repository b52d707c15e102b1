#include "supervisor/net/endpoint.h"

#include <errno.h>
#include <unistd.h>

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct endpoint endpoint_from_sockaddr(const void *sockaddr)
{
	const struct sockaddr_in *ipv4 = sockaddr;
	const struct sockaddr_in6 *ipv6 = sockaddr;

	if (ipv4->sin_family == AF_INET)
		return (struct endpoint){ net_address_from_ipv4(ntohl(ipv4->sin_addr.s_addr)),
					  ntohs(ipv4->sin_port) };
	return (struct endpoint){ ipv6->sin6_addr, ntohs(ipv6->sin6_port) };
}

static socklen_t to_sockaddr(const struct endpoint *endpoint, int family, union socket_address *ret)
{
	if (family == AF_INET) {
		ret->ipv4 = (struct sockaddr_in){
			.sin_family = AF_INET,
			.sin_port = htons(endpoint->port),
			.sin_addr.s_addr = htonl(net_address_to_ipv4(&endpoint->address)),
		};
		return sizeof(ret->ipv4);
	}
	ret->ipv6 = (struct sockaddr_in6){
		.sin6_family = AF_INET6,
		.sin6_port = htons(endpoint->port),
		.sin6_addr = endpoint->address,
	};
	return sizeof(ret->ipv6);
}

struct endpoint endpoint_of_socket(int fd)
{
	union socket_address address = { .ipv6 = { 0 } };
	socklen_t size = sizeof(address);

	if (getsockname(fd, &address.any, &size) < 0)
		return (struct endpoint){ 0 };
	return endpoint_from_sockaddr(&address);
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	return a->port == b->port && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

void endpoint_format(const struct endpoint *endpoint, char text[static NET_TARGET_SIZE])
{
	char host[INET6_ADDRSTRLEN];

	net_address_format(&endpoint->address, host);
	net_target_format(host, endpoint->port, text);
}

int endpoint_family(const struct endpoint *endpoint)
{
	return net_address_is_ipv4(&endpoint->address) ? AF_INET : AF_INET6;
}

int endpoint_connect(int fd, int family, const struct endpoint *endpoint)
{
	union socket_address address;
	socklen_t size = to_sockaddr(endpoint, family, &address);

	return connect(fd, &address.any, size) < 0 ? -errno : 0;
}

int endpoint_bind(int fd, int family, const struct endpoint *endpoint)
{
	union socket_address address;
	socklen_t size = to_sockaddr(endpoint, family, &address);

	return bind(fd, &address.any, size) < 0 ? -errno : 0;
}

struct addresses addresses_of_loopback(const struct in6_addr *near)
{
	struct in6_addr ipv4 = net_address_from_ipv4(INADDR_LOOPBACK);

	if (near && !net_address_is_ipv4(near))
		return (struct addresses){ { in6addr_loopback, ipv4 }, 2 };
	if (near && net_address_to_ipv4(near) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
		ipv4 = *near;
	return (struct addresses){ { ipv4, in6addr_loopback }, 2 };
}

int socket_open(int family, int type, int protocol)
{
	int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);

	return fd < 0 ? -errno : fd;
}

int socket_get(int fd, int level, int option)
{
	int value = 0;
	socklen_t size = sizeof(value);

	return getsockopt(fd, level, option, &value, &size) < 0 ? -errno : value;
}

void socket_set(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof(value));
}

void socket_reset(int fd)
{
	struct linger at_once = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close(fd);
}
