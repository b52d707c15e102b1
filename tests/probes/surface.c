/* Tries kernel interfaces that the filter refuses, and prints "NAME ERRNO" for each. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void show(const char *name, long result)
{
	printf("%s %s\n", name, result < 0 ? strerrorname_np(errno) : "ok");
}

int main(void)
{
	/* The arguments are invalid, so without the filter each would fail in another way. */
	show("io_uring_setup", syscall(SYS_io_uring_setup, 0, NULL));
	show("keyctl", syscall(SYS_keyctl, -1));
	show("TIOCSTI", ioctl(-1, TIOCSTI, ""));
	show("TIOCSTI-high", syscall(SYS_ioctl, -1, (long)(TIOCSTI | 1ULL << 32), ""));
	show("TIOCLINUX", ioctl(-1, TIOCLINUX, ""));
	show("TIOCGWINSZ", ioctl(-1, TIOCGWINSZ, ""));
	return 0;
}
