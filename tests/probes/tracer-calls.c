/* Makes the calls that are awkward for the BPF program and that no shell command makes.
 *
 *   tracer-calls paths | sockets | ia32 | flood COUNT
 */
#include <fcntl.h>
#include <linux/net.h>
#include <linux/openat2.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static void *stat_in_thread(void *name)
{
	syscall(SYS_faccessat, AT_FDCWD, name, F_OK);
	return NULL;
}

static void paths(void)
{
	static char name[] = "by-thread", *const words[] = { name, NULL };
	struct open_how how = { .flags = O_RDWR | O_CREAT, .mode = 0600 };
	struct stat status;
	pthread_t thread;
	char text[4096];

	mkdirat(AT_FDCWD, "dir", 0700);
	dup2(open("dir", O_RDONLY | O_DIRECTORY), 20);
	dup2(syscall(SYS_openat2, 20, "file", &how, sizeof(how)), 21);
	fchmod(21, 0644);
	syscall(SYS_fchownat, 21, "", -1, -1, AT_EMPTY_PATH);
	renameat(20, "file", AT_FDCWD, "moved");
	syscall(SYS_symlinkat, "/proc/self/cwd/text", 20, "link");
	syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/fd/21", text, sizeof(text));
	open("/proc/self/fd/21", O_RDONLY);
	open("/proc/thread-self/fd/20/a", O_RDONLY);
	open("/proc/self/cwd/b", O_RDONLY);
	open("/dev/fd/99/c", O_RDONLY);
	dup2(memfd_create("nameless", 0), 22);
	open("/proc/self/fd/22", O_RDONLY);

	/* An absolute name, so that nothing but the rename comes between two uses of one base. */
	snprintf(text, sizeof(text), "%s/dir", getcwd(NULL, 0));
	syscall(SYS_faccessat, 20, "before", F_OK);
	renameat(AT_FDCWD, text, AT_FDCWD, "renamed");
	syscall(SYS_faccessat, 20, "after", F_OK);

	/* None of these is reported. */
	fstatat(21, "", &status, AT_EMPTY_PATH);
	futimens(21, NULL);
	syscall(SYS_openat, 99, "bad-descriptor", O_RDONLY);
	syscall(SYS_openat, AT_FDCWD, 1L, O_RDONLY);
	syscall(SYS_openat, AT_FDCWD, "", O_RDONLY);

	pthread_create(&thread, NULL, stat_in_thread, name);
	pthread_join(thread, NULL);
	fexecve(open("/usr/bin/true", O_PATH | O_CLOEXEC), words, words + 1);
}

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, { 0 } };
}

static void sockets(void)
{
	struct sockaddr_in to[] = { loopback(1), loopback(2), loopback(3), loopback(4) };
	struct sockaddr_un local = { AF_UNIX, "socket" };
	struct mmsghdr batch[] = {
		{ .msg_hdr = { .msg_name = &to[2], .msg_namelen = sizeof(*to) } },
		{ .msg_hdr = { .msg_name = &to[3], .msg_namelen = sizeof(*to) } },
	};
	int datagrams = socket(AF_INET, SOCK_DGRAM, 0), pair[2];

	syscall(SYS_connect, socket(AF_INET, SOCK_STREAM, 0), &to[0], sizeof(*to));
	syscall(SYS_bind, socket(AF_UNIX, SOCK_STREAM, 0), &local, sizeof(local));
	syscall(SYS_sendto, datagrams, "", 1, 0, &to[1], sizeof(*to));
	sendmmsg(datagrams, batch, 2, 0);

	/* Without an address, so not reported. */
	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
	send(pair[0], "", 1, 0);
	sendmsg(pair[0], &(struct msghdr){ 0 }, 0);
}

#ifdef __x86_64__
static void call32(long number, long first, const void *second, long third)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory", "r8", "r9", "r10", "r11");
}

static void ia32(void)
{
	enum {
		OPEN = 5,
		SOCKETCALL = 102,
		CONNECT = 362
	};
	struct {
		char name[8];
		struct sockaddr_in to;
		unsigned arguments[3], header[7];
	} *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT,
		      -1, 0);

	memcpy(low->name, "old", 4);
	call32(OPEN, (long)low->name | 1L << 40, NULL, 0); /* the kernel ignores the high half */
	low->to = loopback(1);
	call32(CONNECT, socket(AF_INET, SOCK_STREAM, 0), &low->to, sizeof(low->to));

	low->to = loopback(2);
	low->arguments[0] = socket(AF_INET, SOCK_STREAM, 0);
	low->arguments[1] = (long)&low->to;
	low->arguments[2] = sizeof(low->to);
	call32(SOCKETCALL, SYS_CONNECT, low->arguments, 0);

	low->to = loopback(3);
	low->header[0] = (long)&low->to;
	low->header[1] = sizeof(low->to);
	low->arguments[0] = socket(AF_INET, SOCK_DGRAM, 0);
	low->arguments[1] = (long)low->header;
	low->arguments[2] = 0;
	call32(SOCKETCALL, SYS_SENDMSG, low->arguments, 0);
}
#endif

static void flood(long count)
{
	char name[32] = "";

	mlock(name, sizeof(name)); /* a path that is paged out in mid-call would count as lost */
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "missing-%ld", i);
		syscall(SYS_faccessat, AT_FDCWD, name, F_OK);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	syscall(SYS_faccessat, AT_FDCWD, "/begin", F_OK); /* sets libc's own calls apart */
	if (strcmp(mode, "paths") == 0)
		paths();
	else if (strcmp(mode, "sockets") == 0)
		sockets();
#ifdef __x86_64__
	else if (strcmp(mode, "ia32") == 0)
		ia32();
#endif
	else if (strcmp(mode, "flood") == 0 && argc == 3)
		flood(strtol(argv[2], NULL, 10));
	else
		return 2;
	return 0;
}
