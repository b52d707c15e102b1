/* The descriptor comes from the caller, who is not trusted; all that is believed of it is what the
 * kernel says. The rule is the kernel's own: whoever creates a user namespace holds every
 * capability in it and below it, CAP_SYS_PTRACE included. */
#include "bpf/target.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static bool is_pid_namespace(int fd)
{
	struct statfs filesystem;

	/* The file system first: to a device, the same ioctl number could mean anything. */
	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == NSFS_MAGIC &&
	       ioctl(fd, NS_GET_NSTYPE) == CLONE_NEWPID;
}

/* Who created the outermost user namespace around this one, short of our own. If this one is our
 * own, that is root. NS_GET_PARENT fails with EPERM on reaching it. */
static int outermost_owner(int user_namespace, uid_t *owner)
{
	AUTO_CLOSE int current = fcntl(user_namespace, F_DUPFD_CLOEXEC, 0);

	if (current < 0 || ioctl(current, NS_GET_OWNER_UID, owner) < 0)
		return -errno;
	for (;;) {
		AUTO_CLOSE int parent = ioctl(current, NS_GET_PARENT);

		if (parent < 0)
			return errno == EPERM ? 0 : -errno;
		if (ioctl(current, NS_GET_OWNER_UID, owner) < 0)
			return -errno;
		close(current);
		current = take_fd(&parent);
	}
}

int target_check(int fd, struct target *ret, struct error *err)
{
	struct stat pid_status, user_status;
	uid_t owner = (uid_t)-1;

	if (!is_pid_namespace(fd))
		return fail(err, EINVAL, "the descriptor is not a PID namespace");

	AUTO_CLOSE int parent = ioctl(fd, NS_GET_PARENT);

	if (parent < 0 && errno == EPERM)
		return fail(err, EPERM,
			    "the PID namespace is not a sandbox below the caller's own");
	if (parent < 0)
		return fail_errno(err, errno, "cannot find the PID namespace's parent");

	AUTO_CLOSE int user = ioctl(fd, NS_GET_USERNS);

	if (user < 0 || fstat(fd, &pid_status) < 0 || fstat(user, &user_status) < 0)
		return fail_errno(err, errno, "cannot find the PID namespace's user namespace");

	int result = outermost_owner(user, &owner);

	if (result < 0)
		return fail_errno(err, -result, "cannot find the PID namespace's owner");
	if (owner != getuid())
		return fail(err, EPERM, "the PID namespace belongs to another user");
	*ret = (struct target){ pid_status.st_ino, user_status.st_ino };
	return 0;
}
