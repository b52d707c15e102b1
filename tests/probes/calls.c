/* calls names | calls make DIR
 * Makes every system call that limen watches, each on DIR/NAME, and prints "NAME ERRNO". Calls that
 * create something use DIR/NAME.new. `names` lists them, with the kind of file that each expects.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/protocol/calls.h"

#undef __NR_fchmodat2
#define __NR_fchmodat2 452

#define TEXT(expansion) #expansion
#define NUMBER_TEXT(macro) TEXT(macro)
#define ROW(name, ...) { #name, NUMBER_TEXT(__NR_##name), __VA_ARGS__ },

static const struct row {
	const char *name, *number; /* the number stays a name where there is no such call */
	enum call_kind kind;
	int dir, path, flags, dir2, path2;
} rows[] = { WATCHED_CALLS(ROW){ 0 } };

static long number_of(const struct row *row)
{
	long number = 0;

	for (const char *digit = row->number; *digit; digit++) {
		if (*digit < '0' || *digit > '9')
			return -1;
		number = number * 10 + *digit - '0';
	}
	return number;
}

static const char *fixture_for(const struct row *row)
{
	if (row->kind == KIND_CHDIR || strcmp(row->name, "rmdir") == 0)
		return "directory";
	return row->kind >= KIND_CONNECT && row->kind != KIND_BIND ? "socket" : "program";
}

static long socket_call(const struct row *row, const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct mmsghdr message = { .msg_hdr = { .msg_name = &address,
						.msg_namelen = sizeof(address) } };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	memcpy(address.sun_path, path, strnlen(path, sizeof(address.sun_path) - 1));
	if (row->kind == KIND_SENDTO)
		return syscall(number_of(row), fd, "x", 1, 0, &address, sizeof(address));
	if (row->kind == KIND_SENDMSG)
		return syscall(number_of(row), fd, &message, row->flags == NO ? 0 : 1, 0);
	return syscall(number_of(row), fd, &address, sizeof(address));
}

/* The argument after the path, where 0 would not do. */
static void fill_operands(const struct row *row, long *next)
{
	static char buffer[512];
	static uint64_t how[3];
	static const char *arguments[] = { "program", NULL };

	if (row->kind == KIND_OPEN_HOW) {
		next[0] = (long)how;
		next[1] = sizeof(how);
	} else if (strcmp(row->name, "name_to_handle_at") == 0) {
		static unsigned handle[2 + MAX_HANDLE_SZ] = { MAX_HANDLE_SZ };

		next[0] = (long)handle;
		next[1] = (long)buffer;
	} else if (strcmp(row->name, "statx") == 0) {
		next[2] = (long)buffer;
	} else if (strstr(row->name, "stat") || row->kind == KIND_READLINK) {
		next[0] = (long)buffer;
		next[1] = row->kind == KIND_READLINK ? sizeof(buffer) : 0;
	} else if (row->kind == KIND_EXEC) {
		next[0] = next[1] = (long)arguments;
	} else if (strstr(row->name, "chown")) {
		next[0] = next[1] = -1;
	} else if (strstr(row->name, "chmod") || row->kind == KIND_MKDIR ||
		   row->kind == KIND_MKNOD || row->kind == KIND_CREAT) {
		next[0] = 0700;
	}
}

static long make_call(const struct row *row, const char *directory)
{
	char old[256], new[256];
	long a[8] = { 0 };
	int creates = row->kind == KIND_MKDIR || row->kind == KIND_MKNOD ||
		      row->kind == KIND_SYMLINK || row->kind == KIND_BIND;

	snprintf(old, sizeof(old), "%s/%s", directory, row->name);
	snprintf(new, sizeof(new), "%s/%s.new", directory, row->name);
	if (row->kind >= KIND_CONNECT)
		return socket_call(row, creates ? new : old);
	if (row->path == NO) {
		int fd = open(old, O_RDONLY);

		fill_operands(row, a);
		return fd < 0 ? -1 : syscall(number_of(row), fd, a[0], a[1]);
	}
	fill_operands(row, &a[row->path + 1]);
	a[row->path] = (long)(creates ? new : old);
	if (row->path2 != NO)
		a[row->path2] = (long)(creates ? "text" : new);
	if (row->dir != NO)
		a[row->dir] = AT_FDCWD;
	if (row->dir2 != NO)
		a[row->dir2] = AT_FDCWD;
	return syscall(number_of(row), a[0], a[1], a[2], a[3], a[4], a[5]);
}

int main(int argc, char **argv)
{
	for (const struct row *row = rows; row->name; row++) {
		int status;

		if (number_of(row) < 0)
			continue;
		if (argc < 3) {
			printf("%s %s\n", row->name, fixture_for(row));
			continue;
		}
		if (fork() == 0)
			_exit(make_call(row, argv[2]) < 0 ? errno : 0);
		wait(&status);
		printf("%s %s\n", row->name, status ? strerrorname_np(WEXITSTATUS(status)) : "ok");
		fflush(stdout);
	}
	return 0;
}
