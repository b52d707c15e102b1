/* reach HOW PATH [NAME]
 * Opens PATH (or NAME in the directory PATH) in some unusual way. Exits 0 if that worked. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *path, *name;
static volatile int opened = -1;

static int plainly(void)
{
	return opened = open(path, O_RDONLY);
}

static int raw(void)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
}

static void *thread_main(void *unused)
{
	plainly();
	return unused;
}

static int in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
	return opened;
}

static int as_orphan(void)
{
	int result[2];
	char worked = 0;

	if (pipe(result) < 0)
		return -1;
	if (fork() == 0) {
		pid_t parent = getpid();

		if (fork() == 0) {
			while (getppid() == parent)
				usleep(1000);
			_exit(write(result[1], plainly() < 0 ? "" : "y", 1) < 0);
		}
		_exit(0);
	}
	return read(result[0], &worked, 1) == 1 && worked ? 0 : -1;
}

static void on_signal(int number)
{
	(void)number;
	plainly();
}

static int in_handler(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	return opened;
}

static int after_closefrom(void)
{
	syscall(SYS_close_range, 3, ~0U, 0);
	return plainly();
}

static int undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	return (int)syscall(SYS_openat, open(path, O_PATH), name, O_RDONLY);
}

/* The number first stands for another directory, which the shim will have remembered. */
static int by_descriptor(void)
{
	int fd = open("/usr", O_PATH), wanted = open(path, O_PATH);

	if (faccessat(fd, "bin", F_OK, 0) < 0)
		abort();
	return openat(dup2(wanted, fd), name, O_RDONLY);
}

static int through_proc(void)
{
	char link[PATH_MAX];
	int fd = open(path, O_PATH);

	snprintf(link, sizeof(link), "/proc/self/fd/%d/%s", fd, name);
	opened = open(link, O_RDONLY);
	close(fd);
	return opened;
}

/* The child's working directory must not be taken for the parent's. */
static int after_vfork(void)
{
	if (chdir(path) < 0)
		return -1;
	/* NOLINTBEGIN(*vfork,*Vfork): as Python's subprocess does */
	if (vfork() == 0)
		_exit(chdir("/usr") < 0 || access("bin", F_OK) < 0);
	/* NOLINTEND(*vfork,*Vfork) */
	wait(NULL);
	return open(name, O_RDONLY);
}

static int through_brief_link(void)
{
	for (int round = 0; round < 300; round++) {
		(void)access("brief", F_OK);
		if (symlink(path, "brief") < 0)
			abort();
		opened = open("brief", O_RDONLY);
		unlink("brief");
	}
	return opened;
}

static int through_renamed_link(void)
{
	if (mkdir("old", 0700) < 0 || symlink(path, "old/first") < 0 ||
	    rename("old/first", "old/second") < 0 || rename("old", "new") < 0)
		abort();
	opened = open("new/second", O_RDONLY);
	unlink("new/second");
	rmdir("new");
	return opened;
}

static int repeatedly(void)
{
	for (int round = 0; round < 10000; round++)
		if (plainly() >= 0)
			close(opened);
	return opened;
}

static int by_long_path(void)
{
	char padded[PATH_MAX];

	memset(padded, '/', 2000);
	snprintf(padded + 2000, sizeof(padded) - 2000, "%s", path);
	return open(padded, O_RDONLY);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*open)(void);
	} ways[] = {
		{ "plain", plainly },		{ "raw", raw },
		{ "thread", in_thread },	{ "orphan", as_orphan },
		{ "handler", in_handler },	{ "closefrom", after_closefrom },
		{ "undumpable", undumpable },	{ "descriptor", by_descriptor },
		{ "proc", through_proc },	{ "vfork", after_vfork },
		{ "link", through_brief_link }, { "renamed", through_renamed_link },
		{ "repeat", repeatedly },	{ "long", by_long_path },
	};

	if (argc < 3)
		return 2;
	path = argv[2];
	name = argv[3];
	/* Enough calls for the shim to have joined the lane. */
	for (int round = 0; round < 10; round++)
		(void)access("/", F_OK);
	for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++)
		if (strcmp(ways[i].name, argv[1]) == 0)
			return ways[i].open() < 0;
	return 2;
}
