#include "policy/host/pid_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/path.h"

enum {
	COARSEST_STAMP_SECONDS = 2,
	START_UP_SECONDS = 60,
	MOST_GENERATIONS = 64,
};

struct process {
	pid_t parent;
	time_t started;
};

static bool read_process(pid_t pid, struct process *ret)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/stat", pid);
	AUTO_FREE char *text = NULL;
	struct strings fields = { 0 };

	if (file_read_at(AT_FDCWD, path, 4096, &text, NULL) < 0)
		return false;
	/* The name, which ends the second field, may hold anything. */
	for (char *field, *rest = strrchr(text, ')'); (field = strsep(&rest, " "));)
		VEC_PUSH(&fields, field);

	bool running = fields.count > 20 && fields.items[1][0] != 'Z';
	time_t boot =
		(time_t)((clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND);

	if (running)
		*ret = (struct process){ (pid_t)strtol(fields.items[2], NULL, 10),
					 boot + strtol(fields.items[20], NULL, 10) /
							 sysconf(_SC_CLK_TCK) };
	free(fields.items);
	return running;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	struct process process = { .parent = pid };

	for (int i = 0; i < MOST_GENERATIONS && process.parent != ancestor; i++)
		if (!read_process(process.parent, &process))
			return false;
	return process.parent == ancestor;
}

static bool works_beside(pid_t pid, const char *path)
{
	AUTO_FREE char *folder = path_parent(path);
	AUTO_FREE char *link = xasprintf("/proc/%d/cwd", pid);
	struct stat one, other;

	return stat(folder, &one) == 0 && stat(link, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

/* The number alone proves little: ids are reused, and a sandbox's own start at 2, as do those of a
 * container that limen runs in. */
bool pid_file_is_live(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat file, owner;
	struct process process;
	char text[10] = "";

	if (fd < 0 || fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) ||
	    read(fd, text, sizeof(text) - 1) <= 0)
		return false;

	pid_t pid = (pid_t)strtol(text, NULL, 10);
	AUTO_FREE char *folder = xasprintf("/proc/%d", pid);

	if (stat(folder, &owner) < 0 || owner.st_uid != file.st_uid || !read_process(pid, &process))
		return false;
	return file.st_mtime >= process.started - COARSEST_STAMP_SECONDS &&
	       (file.st_mtime <= process.started + START_UP_SECONDS || works_beside(pid, path)) &&
	       !descends_from(getpid(), pid) && !descends_from(pid, getpid());
}
