/* datagrams PATH...
 * Binds a Unix datagram socket at each path, and drops what arrives until it is killed. */
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int sockets = epoll_create1(0);
	struct epoll_event event;
	char byte;

	for (int i = 1; i < argc; i++) {
		struct sockaddr_un address = { .sun_family = AF_UNIX };
		int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

		memcpy(address.sun_path, argv[i], strnlen(argv[i], sizeof(address.sun_path) - 1));
		event = (struct epoll_event){ .events = EPOLLIN, .data.fd = fd };
		if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
		    epoll_ctl(sockets, EPOLL_CTL_ADD, fd, &event) < 0)
			return 1;
	}
	for (;;)
		if (epoll_wait(sockets, &event, 1, -1) > 0 && read(event.data.fd, &byte, 1) < 0)
			return 1;
}
