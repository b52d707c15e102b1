/* gates MODE ARGUMENT...: one awkward call for limen's gates. Prints "ok" or the errno.
 *
 *   marked CALL TARGET      the call, with the lane's mark as its sixth argument
 *   unreadable CALL TARGET  the call, with its address in a page that is mapped only for writing
 *   undumpable CALL TARGET  the call, from a process that is not dumpable
 *   plain CALL TARGET       the call
 *   socket FAMILY           makes a socket, and does nothing with it; socketcall does the same
 *   ordinary                lists the interfaces, and disconnects a socket
 *   open-unreadable PATH    opens a path that lies in a page as above
 *   wait-and-open PATH      prints a line, reads one, and opens a path that lies at a fixed address
 *
 * TARGET is a Unix socket's path, an IPv4 address, or FAMILY=IPv4 for that address under another
 * family's number. The socket is always a Unix or a UDP one. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/net.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/protocol/lane.h"

#define PAGE 4096

union address {
	struct sockaddr_un local;
	struct sockaddr_in internet;
};

static bool is(const char *word, const char *wanted)
{
	return strcmp(word, wanted) == 0;
}

static void *new_page(int protection)
{
	return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Returns the socket to use it on. */
static int fill(union address *address, const char *target)
{
	const char *equals = strchr(target, '=');

	if (inet_pton(AF_INET, equals ? equals + 1 : target, &address->internet.sin_addr) == 1) {
		address->internet.sin_family = equals ? strtol(target, NULL, 10) : AF_INET;
		address->internet.sin_port = htons(9);
		return socket(AF_INET, SOCK_DGRAM, 0);
	}
	address->local.sun_family = AF_UNIX;
	memcpy(address->local.sun_path, target, strnlen(target, sizeof(address->local.sun_path)));
	return socket(AF_UNIX, SOCK_DGRAM, 0);
}

static long call(const char *mode, const char *name, const char *target)
{
	union address *address = new_page(PROT_WRITE | (is(mode, "unreadable") ? 0 : PROT_READ));
	struct mmsghdr messages[2] = { { .msg_hdr = { .msg_name = address,
						      .msg_namelen = sizeof(address->local) } } };
	unsigned long mark = is(mode, "marked") ? (unsigned long)LANE_MARK : 0;
	int fd = fill(address, target);

	if (is(mode, "undumpable") && prctl(PR_SET_DUMPABLE, 0) < 0)
		return -1;
	if (is(name, "connect"))
		return syscall(SYS_connect, fd, address, sizeof(address->local), 0, 0, mark);
	if (is(name, "sendto"))
		return syscall(SYS_sendto, fd, "", 0, 0, address, sizeof(address->local));
	if (is(name, "sendmsg"))
		return syscall(SYS_sendmsg, fd, messages, 0, 0, 0, mark);
	if (is(name, "sendmmsg"))
		return syscall(SYS_sendmmsg, fd, messages, 1, 0, 0, mark);

	/* "second": a sendmmsg whose first message goes to the socket itself. */
	union address own = { .local.sun_family = AF_UNIX };
	socklen_t size = sizeof(own);

	if (bind(fd, (void *)&own, sizeof(sa_family_t)) < 0 ||
	    getsockname(fd, (void *)&own, &size) < 0)
		return -1;
	messages[1] = messages[0];
	messages[0].msg_hdr = (struct msghdr){ .msg_name = &own, .msg_namelen = size };
	return syscall(SYS_sendmmsg, fd, messages, 2, 0, 0, mark);
}

static long make_socket(const char *mode, const char *family)
{
	/* The kernel ignores the upper half of the argument. */
	long arguments[] = { strtol(family, NULL, 0), SOCK_STREAM, 0 };

#ifdef SYS_socketcall
	if (is(mode, "socketcall"))
		return syscall(SYS_socketcall, SYS_SOCKET, arguments);
#endif
	(void)mode;
	return syscall(SYS_socket, arguments[0], arguments[1], arguments[2]);
}

static long ordinary(void)
{
	struct ifaddrs *interfaces;

	if (getifaddrs(&interfaces) < 0)
		return -1;
	freeifaddrs(interfaces);
	return call("plain", "connect", "0=127.0.0.1");
}

static long open_from(char *page, const char *path)
{
	memcpy(page, path, strnlen(path, PAGE - 1));
	return syscall(SYS_openat, AT_FDCWD, page, O_RDONLY, 0, 0, 0);
}

static long wait_and_open(const char *path)
{
	char *page = mmap((void *)0x20000000, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	char byte;

	memcpy(page, path, strnlen(path, PAGE - 1));
	if (write(STDOUT_FILENO, "waiting\n", 8) < 0 || read(STDIN_FILENO, &byte, 1) < 0)
		return -1;
	return open_from(page, path);
}

int main(int argc, char **argv)
{
	long result = argc == 4			       ? call(argv[1], argv[2], argv[3])
		      : argc < 3		       ? ordinary()
		      : is(argv[1], "open-unreadable") ? open_from(new_page(PROT_WRITE), argv[2])
		      : is(argv[1], "wait-and-open")   ? wait_and_open(argv[2])
						       : make_socket(argv[1], argv[2]);

	puts(result < 0 ? strerrorname_np(errno) : "ok");
	return 0;
}
