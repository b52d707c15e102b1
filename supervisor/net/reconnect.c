#include "supervisor/net/reconnect.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "supervisor/net/endpoint.h"

static int connect_to(int fd, int server)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int flags = fcntl(fd, F_GETFL);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", server);
	/* The loop must not block, and the flag is shared with the caller, so it is put back. */
	fcntl(fd, F_SETFL, flags | O_NONBLOCK);

	int result = connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;

	fcntl(fd, F_SETFL, flags);
	return result;
}

bool reconnect_if_replaced(const struct plan *plan, const struct trap *trap, int fd,
			   const char *path, dev_t device, ino_t inode)
{
	const struct region *region = plan_region(plan, path);

	if (region->right != RIGHT_SOCKET || strcmp(path, region->path) != 0)
		return false;

	/* The plan's paths have no links, so one that is there now leads to what was not granted.
	 */
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };
	const char *on_host = region->host ?: path;
	AUTO_CLOSE int server = (int)syscall(SYS_openat2, AT_FDCWD, on_host, &how, sizeof(how));
	struct stat status;

	if (server < 0 || fstat(server, &status) < 0 || !S_ISSOCK(status.st_mode) ||
	    (status.st_dev == device && status.st_ino == inode))
		return false;

	AUTO_CLOSE int theirs = trap_borrow_fd(trap, fd);

	if (theirs < 0 || socket_get(theirs, SOL_SOCKET, SO_DOMAIN) != AF_UNIX)
		return false;

	int result = connect_to(theirs, server);

	close_slot(&theirs);
	trap_return(trap, result);
	return true;
}
