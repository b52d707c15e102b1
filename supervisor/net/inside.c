#include "supervisor/net/inside.h"

#include <fcntl.h>
#include <net/if.h>
#include <netinet/udp.h>
#include <sys/ioctl.h>

#include <linux/filter.h>
#include <linux/ipv6.h>
#include <linux/netlink.h>
#include <linux/nsfs.h>

#include "common/base/alloc.h"
#include "common/base/file.h"
#include "supervisor/sandbox/visit.h"

static const struct in6_addr inside_ipv6 = {
	.s6_addr = { 0xfd, 'l', 'i', 'm', 'e', 'n', [15] = 1 },
};

static int set_ipv4(int fd, unsigned long what, uint32_t number)
{
	struct ifreq request = { .ifr_name = "lo:limen" };

	*(struct sockaddr_in *)&request.ifr_addr =
		(struct sockaddr_in){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(number) };
	return ioctl(fd, what, &request) < 0 ? -errno : 0;
}

/* On the loopback device, an address makes its whole subnet local. */
static int open_dns(struct inside *inside)
{
	struct endpoint server = { net_address_from_ipv4(INSIDE_IPV4), DNS_PORT };
	int result = inside->dns = socket_open(AF_INET, SOCK_DGRAM, 0);

	if (result >= 0)
		result = set_ipv4(inside->dns, SIOCSIFADDR, INSIDE_IPV4);
	if (result >= 0)
		result = set_ipv4(inside->dns, SIOCSIFNETMASK, INSIDE_NETMASK);
	if (result >= 0)
		result = endpoint_bind(inside->dns, AF_INET, &server);
	if (result >= 0)
		result = inside->dns_stream = socket_open(AF_INET, SOCK_STREAM, 0);
	if (result >= 0)
		result = endpoint_bind(inside->dns_stream, AF_INET, &server);
	return result < 0 ? result : listen(inside->dns_stream, SOMAXCONN) < 0 ? -errno : 0;
}

static int open_relay(struct inside *inside)
{
	struct endpoint everywhere = { .port = RELAY_PORT };
	struct in6_ifreq address = { inside_ipv6, 128, .ifr6_ifindex = 1 };
	int family = AF_INET6;

	inside->relay = socket_open(family, SOCK_STREAM, 0);
	if (inside->relay >= 0) {
		socket_set(inside->relay, IPPROTO_IPV6, IPV6_V6ONLY, 0);
		/* Without an address of its own, getaddrinfo(AI_ADDRCONFIG) rejects IPv6. */
		ioctl(inside->relay, SIOCSIFADDR, &address);
	} else {
		family = AF_INET;
		inside->relay = socket_open(family, SOCK_STREAM, 0);
	}

	int result = inside->relay < 0 ? inside->relay
				       : endpoint_bind(inside->relay, family, &everywhere);

	if (result < 0)
		return result;
	return listen(inside->relay, SOMAXCONN) < 0 ? -errno : 0;
}

/* A raw socket sees a packet without accepting it, so the sender is still refused. */
static int open_refused(int family)
{
	/* Only IPv4 packets arrive with their IP header. */
	struct sock_filter code[] = {
		BPF_STMT(BPF_LDX | (family == AF_INET ? BPF_B | BPF_MSH : BPF_IMM), 0),
		BPF_STMT(BPF_LD | BPF_H | BPF_IND, offsetof(struct udphdr, dest)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, RELAY_PORT, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 128),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };
	AUTO_CLOSE int fd = socket_open(family, SOCK_RAW, IPPROTO_UDP);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0)
		return -1;
	return take_fd(&fd);
}

static int configure(void *argument)
{
	struct inside *inside = argument;
	int result = open_dns(inside);

	if (result < 0)
		return result;
	/* No group may ping yet. This fails where /proc/sys is read-only, as in Docker. */
	file_set("/proc/sys/net/ipv4/ping_group_range", "%u %u", getgid(), getgid());
	/* These only improve the log; their users count what they miss without them. */
	inside->diag = socket_open(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
	inside->refused[0] = open_refused(AF_INET);
	inside->refused[1] = open_refused(AF_INET6);
	return open_relay(inside);
}

int inside_open(struct inside *inside, int namespace_fd, struct error *err)
{
	*inside = (struct inside){ -1, -1, -1, -1, -1, -1, { -1, -1 } };
	inside->network_ns = fcntl(namespace_fd, F_DUPFD_CLOEXEC, 0);
	if (inside->network_ns >= 0)
		inside->user_ns = ioctl(namespace_fd, NS_GET_USERNS);

	int result = inside->user_ns < 0
			     ? -errno
			     : visit(inside->user_ns, inside->network_ns, configure, inside);

	if (result < 0)
		return fail_errno(err, -result,
				  "cannot set up the sandbox's own network, which 'network off' "
				  "and 'network filter' need");
	return 0;
}

void inside_close(struct inside *inside)
{
	close_slot(&inside->network_ns);
	close_slot(&inside->user_ns);
	close_slot(&inside->dns);
	close_slot(&inside->dns_stream);
	close_slot(&inside->relay);
	close_slot(&inside->diag);
	ARRAY_EACH(fd, inside->refused)
		close_slot(fd);
}

static int open_stream(void *family)
{
	return socket_open(*(int *)family, SOCK_STREAM, 0);
}

int inside_socket(const struct inside *inside, int family)
{
	return visit(inside->user_ns, inside->network_ns, open_stream, &family);
}

bool inside_owns(const struct in6_addr *address)
{
	if (net_address_is_ipv4(address))
		return net_address_to_ipv4(address) == INSIDE_IPV4;
	return IN6_ARE_ADDR_EQUAL(address, &inside_ipv6);
}

struct endpoint inside_relay_for(const struct endpoint *wanted)
{
	uint32_t number = net_address_to_ipv4(&wanted->address);

	if (!net_address_is_ipv4(&wanted->address) || net_address_is_loopback(&wanted->address))
		return (struct endpoint){ addresses_of_loopback(&wanted->address).items[0],
					  RELAY_PORT };
	if ((number ^ INSIDE_IPV4) & INSIDE_NETMASK)
		number = INSIDE_IPV4;
	return (struct endpoint){ net_address_from_ipv4(number), RELAY_PORT };
}
