#include "supervisor/call/proc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "common/base/cleanup.h"
#include "common/base/table.h"

#define ENTRY_SIZE 64
#define PAGE 4096
#define PF_FORKNOEXEC 0x40 /* of a task's flags; ps shows it too */

static const char *entry_path(char path[ENTRY_SIZE], pid_t thread, const char *entry)
{
	snprintf(path, ENTRY_SIZE, "/proc/%d/%s", thread, entry);
	return path;
}

int proc_open(pid_t thread, const char *entry, int flags)
{
	char path[ENTRY_SIZE];

	return open(entry_path(path, thread, entry), flags | O_CLOEXEC);
}

size_t proc_read(pid_t thread, const char *entry, char *text, size_t size)
{
	AUTO_CLOSE int fd = proc_open(thread, entry, O_RDONLY);
	ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);
	size_t length = got > 0 ? (size_t)got : 0;

	text[length] = '\0';
	return length;
}

bool proc_link(pid_t thread, const char *entry, char text[PATH_MAX])
{
	char path[ENTRY_SIZE];
	ssize_t length = readlink(entry_path(path, thread, entry), text, PATH_MAX - 1);

	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

pid_t proc_leader(pid_t thread)
{
	char status[256];

	proc_read(thread, "status", status, sizeof(status));

	/* The kernel escapes newlines in the name that comes before. */
	const char *field = strstr(status, "\nTgid:");

	return field ? (pid_t)strtol(field + strlen("\nTgid:"), NULL, 10) : 0;
}

/* Unlike /proc/PID/mem, this also works on a process that is not dumpable, because its user
 * namespace is ours. */
int proc_memory(pid_t thread, uint64_t address, void *data, size_t size)
{
	struct iovec local = { data, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(thread, &local, 1, &remote, 1, 0);

	if (got < 0)
		return -errno;
	return (size_t)got == size ? 0 : -EFAULT;
}

int proc_string(pid_t thread, uint64_t address, char text[PATH_MAX])
{
	/* Nearly every path fits the first read. None may cross into a page that is not there. */
	for (size_t used = 0; used < PATH_MAX;) {
		size_t wanted = used ? PATH_MAX - used : 256;
		size_t in_page = PAGE - (address + used) % PAGE;
		size_t size = wanted < in_page ? wanted : in_page;
		int r = proc_memory(thread, address + used, text + used, size);

		if (r < 0 || memchr(text + used, '\0', size))
			return r;
		used += size;
	}
	return -ENAMETOOLONG;
}

bool proc_origin(pid_t thread, struct proc_origin *ret)
{
	enum {
		PARENT = 4,
		FLAGS = 9,
		START_TIME = 22,
		START_CODE = 26,
		START_STACK = 28,
		EXIT_SIGNAL = 38,
		START_BREAK = 47,
		ARGUMENTS,
		ARGUMENTS_END,
		VARIABLES_END = 51,
	};
	uint64_t fields[VARIABLES_END + 1] = { 0 };
	char text[1280], entry[sizeof("task/-2147483648/stat")] = "stat";

	/* The kernel adds up all of a process's threads for the shorter name, which is cheaper only
	 * for the first of them. */
	if (syscall(SYS_tgkill, thread, thread, 0) < 0)
		snprintf(entry, sizeof(entry), "task/%d/stat", thread);
	proc_read(thread, entry, text, sizeof(text));

	/* The second field is the name in brackets, which may hold anything. */
	const char *field = strrchr(text, ')');

	for (int number = 3; number <= VARIABLES_END; number++) {
		field = field ? strchr(field + 1, ' ') : NULL;
		if (!field)
			return false;
		fields[number] = strtoull(field, NULL, 10);
	}

	const uint64_t layout[] = {
		fields[START_CODE], fields[START_STACK],   fields[START_BREAK],
		fields[ARGUMENTS],  fields[ARGUMENTS_END], fields[VARIABLES_END]
	};

	*ret = (struct proc_origin){
		.parent = (pid_t)fields[PARENT],
		.start_time = fields[START_TIME],
		.is_leader = (int64_t)fields[EXIT_SIGNAL] >= 0,
		.is_fork = fields[FLAGS] & PF_FORKNOEXEC,
		.layout = fields[VARIABLES_END] ? table_hash(layout, sizeof(layout), 0) : 0,
		.arguments = fields[ARGUMENTS],
		.arguments_end = fields[ARGUMENTS_END],
	};
	return true;
}
