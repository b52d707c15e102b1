/* The one place where the shim makes a path call itself. */
#include <string.h>
#include <sys/stat.h>

#include "shim/preload/shim.h"

bool call_can_sleep(int dir_fd, const char *name)
{
	struct stat status = { 0 };
	long result;

	do
		result = raw_call(SYS_newfstatat, dir_fd, (long)name, (long)&status, 0, 0,
				  LANE_MARK);
	while (result == -EINTR);
	return S_ISFIFO(status.st_mode);
}

/* Whether it opens a directory one level down, through no link, as tree searches do. */
static bool descends(const struct path_call *call)
{
	/* O_TMPFILE is O_DIRECTORY and another bit. */
	return (call->flags & O_TMPFILE) == O_DIRECTORY && (call->flags & O_NOFOLLOW) &&
	       call->name && call->name[0] != '.' && !strchr(call->name, '/');
}

long call_path(const struct path_call *call)
{
	struct lane_ring *ring = lane_enter();
	long result;

	do
		result = raw_call(call->number, call->dir_fd, (long)call->name, call->rest[0],
				  call->rest[1], call->rest[2], ring ? (long)LANE_MARK : 0);
	while (result == -EINTR &&
	       !(call->kind == KIND_OPEN && call_can_sleep(call->dir_fd, call->name)));

	/* After these errors the kernel may not have looked at the name, so we do not either. */
	bool named = call->name && result != -EFAULT && result != -EBADF && result != -ENOSYS;

	if (call->kind == KIND_OPEN && result >= 0 && descends(call))
		base_derive((int)result, call->dir_fd, call->name);
	else if (call->kind == KIND_OPEN && result >= 0)
		base_forget((int)result);
	if (ring && named && call->name[0])
		lane_report(ring, call, result < 0 ? (int)-result : 0);
	return result;
}
