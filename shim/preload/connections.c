/* Tells limen what it cannot see from outside under `network on`: the name behind an address, and
 * that a connection never came about. */
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>

#include "shim/preload/connections.h"
#include "shim/preload/shim.h"

#define MOST_ADDRESSES 32

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Connections that are under way, by descriptor. One that is pushed out goes unreported. */
static struct attempt {
	_Atomic int fd_plus_one;
	pid_t process;
	union address to;
} attempts[64];

static socklen_t size_of(const struct sockaddr *address)
{
	return address->sa_family == AF_INET	? sizeof(struct sockaddr_in)
	       : address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
						: 0;
}

static void tell(const char *name, const struct sockaddr *address)
{
	while (size_of(address) && raw_call(SYS_sendto, LANE_DOOR, (long)name, (long)strlen(name),
					    0, (long)address, size_of(address)) == -EINTR)
		continue;
}

static struct attempt *attempt_of(int fd)
{
	return &attempts[(unsigned)fd % (sizeof(attempts) / sizeof(*attempts))];
}

static bool take(int fd)
{
	int expected = fd + 1;

	return fd >= 0 && attempt_of(fd)->fd_plus_one == expected &&
	       attempt_of(fd)->process == raw_call(SYS_getpid, 0, 0, 0, 0, 0, 0) &&
	       atomic_compare_exchange_strong(&attempt_of(fd)->fd_plus_one, &expected, 0);
}

void connection_began(int fd, const struct sockaddr *address, socklen_t size, int error)
{
	struct attempt *attempt = attempt_of(fd);

	if (error == EALREADY || error == EFAULT || error == EBADF || error == EINVAL)
		return;
	take(fd);
	if (error == 0 || error == EISCONN || size < sizeof(struct sockaddr_in) ||
	    size < size_of(address) || !size_of(address))
		return;
	if (error != EINPROGRESS && error != EINTR) {
		int type = 0;
		socklen_t length = sizeof(type);

		/* libc's way of asking for a route is to connect a datagram socket. */
		raw_call(SYS_getsockopt, fd, SOL_SOCKET, SO_TYPE, (long)&type, (long)&length, 0);
		if (type == SOCK_STREAM)
			tell("", address);
		return;
	}
	attempt->fd_plus_one = 0;
	attempt->process = (pid_t)raw_call(SYS_getpid, 0, 0, 0, 0, 0, 0);
	memcpy(&attempt->to, address, size_of(address));
	attempt->fd_plus_one = fd + 1;
}

/* The peer's answer to our SYN counts as one byte. */
static void settle(int fd)
{
	if (!take(fd))
		return;

	struct tcp_info info = { .tcpi_bytes_acked = 1 };
	socklen_t size = sizeof(info);

	raw_call(SYS_getsockopt, fd, IPPROTO_TCP, TCP_INFO, (long)&info, (long)&size, 0);
	if (info.tcpi_bytes_acked == 0)
		tell("", &attempt_of(fd)->to.any);
}

WRAPPER(int, getsockopt, (int fd, int level, int option, void *value, socklen_t *size))
{
	int result = NEXT(getsockopt)(fd, level, option, value, size), error = 0;

	if (result == 0 && level == SOL_SOCKET && option == SO_ERROR && *size == sizeof(error))
		memcpy(&error, value, sizeof(error));
	if (error)
		settle(fd);
	return result;
}

/* glibc's own, which a thread can be cancelled in. musl has none. */
extern int libc_close(int fd) __asm__("__close") __attribute__((weak));

/* This is called in vfork children and signal handlers, where dlsym is best avoided. */
WRAPPER(int, close, (int fd))
{
	settle(fd);
	if (!process_is_direct())
		return NEXT(close)(fd);
	return libc_close ? libc_close(fd) : (int)set_errno(raw_call(SYS_close, fd, 0, 0, 0, 0, 0));
}

void connection_looked_up(const char *name, const struct addrinfo *list)
{
	const struct addrinfo *last = NULL;

	/* Each address comes once for each type of socket. */
	for (int told = 0; list && told < MOST_ADDRESSES; last = list, list = list->ai_next) {
		if (last && last->ai_addrlen == list->ai_addrlen &&
		    memcmp(last->ai_addr, list->ai_addr, list->ai_addrlen) == 0)
			continue;
		tell(name, list->ai_addr);
		told++;
	}
}

static struct hostent *tell_host(const char *name, struct hostent *host)
{
	for (int i = 0; host && i < MOST_ADDRESSES && host->h_addr_list[i]; i++) {
		union address address = { .v6.sin6_family = (sa_family_t)host->h_addrtype };

		if (host->h_addrtype == AF_INET6)
			memcpy(&address.v6.sin6_addr, host->h_addr_list[i],
			       sizeof(struct in6_addr));
		else
			memcpy(&address.v4.sin_addr, host->h_addr_list[i], sizeof(struct in_addr));
		tell(name, &address.any);
	}
	return host;
}

WRAPPER(struct hostent *, gethostbyname, (const char *name))
{
	return tell_host(name, NEXT(gethostbyname)(name));
}

WRAPPER(struct hostent *, gethostbyname2, (const char *name, int family))
{
	return tell_host(name, NEXT(gethostbyname2)(name, family));
}

WRAPPER(int, gethostbyname_r,
	(const char *name, struct hostent *host, char *room, size_t size, struct hostent **ret,
	 int *error))
{
	int result = NEXT(gethostbyname_r)(name, host, room, size, ret, error);

	tell_host(name, result == 0 ? *ret : NULL);
	return result;
}

WRAPPER(int, gethostbyname2_r,
	(const char *name, int family, struct hostent *host, char *room, size_t size,
	 struct hostent **ret, int *error))
{
	int result = NEXT(gethostbyname2_r)(name, family, host, room, size, ret, error);

	tell_host(name, result == 0 ? *ret : NULL);
	return result;
}
