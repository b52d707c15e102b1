/* Socket calls that the filter traps. They can really sleep, so not every EINTR is the trap's. */
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "shim/preload/connections.h"
#include "shim/preload/shim.h"

/* A TCP socket that has left the closed state was interrupted in the kernel's own wait. */
static bool is_connecting(int fd)
{
	uint8_t state = TCP_CLOSE;
	socklen_t size = sizeof(state);

	return raw_call(SYS_getsockopt, fd, IPPROTO_TCP, TCP_INFO, (long)&state, (long)&size, 0) ==
		       0 &&
	       state != TCP_CLOSE;
}

static bool send_would_sleep(int fd)
{
	struct pollfd socket = { .fd = fd, .events = POLLOUT };
	const struct timespec now = { 0 };

	return raw_call(SYS_ppoll, (long)&socket, 1, (long)&now, 0, 0, 0) == 0 &&
	       !(raw_call(SYS_fcntl, fd, F_GETFL, 0, 0, 0, 0) & O_NONBLOCK);
}

#define RETRY_UNLESS(slept, call)                                                                  \
	({                                                                                         \
		__typeof__(call) result_;                                                          \
		int errno_ = errno;                                                                \
		while ((result_ = (call)) < 0 && errno == EINTR && !(slept))                       \
			errno = errno_;                                                            \
		result_;                                                                           \
	})

WRAPPER(int, connect, (int fd, const void *address, socklen_t size))
{
	int result = RETRY_UNLESS(is_connecting(fd), NEXT(connect)(fd, address, size));

	connection_began(fd, address, size, result < 0 ? errno : 0);
	if (result < 0)
		hint_address(address, size, errno);
	return result;
}

WRAPPER(int, getaddrinfo,
	(const char *name, const char *service, const struct addrinfo *wanted,
	 struct addrinfo **ret))
{
	int result = NEXT(getaddrinfo)(name, service, wanted, ret);

	if (result == 0 && name)
		connection_looked_up(name, *ret);
	if ((result == EAI_NONAME || result == EAI_AGAIN) && name &&
	    !(wanted && wanted->ai_flags & AI_NUMERICHOST))
		hint_name(name, service);
	return result;
}

WRAPPER(ssize_t, sendto,
	(int fd, const void *data, size_t size, int flags, const void *to, socklen_t to_size))
{
	return RETRY_UNLESS(!to || send_would_sleep(fd),
			    NEXT(sendto)(fd, data, size, flags, to, to_size));
}

WRAPPER(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags))
{
	return RETRY_UNLESS(send_would_sleep(fd), NEXT(sendmsg)(fd, message, flags));
}

WRAPPER(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags))
{
	ssize_t result = NEXT(recvmsg)(fd, message, flags);

	if (result >= 0 && message->msg_controllen)
		base_forget_all();
	return result;
}
