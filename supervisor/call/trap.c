#include "supervisor/call/trap.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "common/base/cleanup.h"
#include "supervisor/call/proc.h"

/* An answer fails only if the caller no longer waits for it. */
static void answer(const struct trap *trap, struct seccomp_notif_resp response)
{
	response.id = trap->id;
	ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void trap_continue(const struct trap *trap)
{
	answer(trap, (struct seccomp_notif_resp){ .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

void trap_return(const struct trap *trap, int64_t result)
{
	answer(trap, result < 0 ? (struct seccomp_notif_resp){ .error = (int)result }
				: (struct seccomp_notif_resp){ .val = result });
}

bool trap_is_waiting(const struct trap *trap)
{
	return ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &trap->id) == 0;
}

int trap_borrow_fd(const struct trap *trap, int fd)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, trap->thread, 0);

	if (process < 0) /* only a leading thread has a pidfd on every kernel */
		process = (int)syscall(SYS_pidfd_open, proc_leader(trap->thread), 0);
	if (process < 0)
		return -errno;
	/* While the caller waits, its id cannot have passed to another process. */
	if (!trap_is_waiting(trap))
		return -ESRCH;

	int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);

	return copy < 0 ? -errno : copy;
}

int trap_lend_fd(const struct trap *trap, int fd, bool cloexec)
{
	struct seccomp_notif_addfd request = { .id = trap->id,
					       .srcfd = (uint32_t)fd,
					       .newfd_flags = cloexec ? O_CLOEXEC : 0 };
	int number = ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);

	return number < 0 ? -errno : number;
}
