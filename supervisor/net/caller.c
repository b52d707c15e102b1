#include "supervisor/net/caller.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"

struct caller caller_hold(const struct net_call *call, int fd)
{
	return (struct caller){
		.trap = *call->trap,
		.fd = fd,
		.family = call->address.ss_family,
		.sending = call->kind == NET_CALL_SEND,
	};
}

static uint64_t signal_set(const char *status, const char *field)
{
	const char *line = strstr(status, field);

	return line ? strtoull(line + strlen(field), NULL, 16) : 0;
}

/* Once we have received a trap, only a fatal signal may end it; an alarm or Ctrl-C would wait. */
static bool has_signal_waiting(pid_t thread)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/status", thread);
	AUTO_FREE char *status = NULL;

	if (file_read_at(AT_FDCWD, path, 1 << 20, &status, NULL) < 0)
		return false;
	return (signal_set(status, "\nSigPnd:") | signal_set(status, "\nShdPnd:")) &
	       ~signal_set(status, "\nSigBlk:");
}

bool caller_can_wait(const struct caller *caller, unsigned waited_ms)
{
	struct timeval limit = { 0 };
	socklen_t size = sizeof(limit);

	getsockopt(caller->fd, SOL_SOCKET, SO_SNDTIMEO, &limit, &size);
	if (evutil_timerisset(&limit) && waited_ms / 1e3 >= limit.tv_sec + limit.tv_usec / 1e6)
		return false;
	return !(fcntl(caller->fd, F_GETFL) & O_NONBLOCK) && trap_is_waiting(&caller->trap) &&
	       !has_signal_waiting(caller->trap.thread);
}

bool caller_resume(struct caller *held, struct caller *again)
{
	struct stat first, second;

	if (!caller_is_held(held) || held->trap.thread != again->trap.thread ||
	    fstat(held->fd, &first) < 0 || fstat(again->fd, &second) < 0 ||
	    first.st_ino != second.st_ino)
		return false;
	caller_refuse(held, -EINTR);
	*held = *again;
	return true;
}

void caller_pass(struct caller *caller)
{
	close_slot(&caller->fd);
	trap_continue(&caller->trap);
}

void caller_refuse(struct caller *caller, int failure)
{
	if (!caller_is_held(caller))
		return;
	close_slot(&caller->fd);
	trap_return(&caller->trap, failure);
}

int caller_redirect(struct caller *caller, const struct endpoint *relay, struct endpoint *source)
{
	int flags = fcntl(caller->fd, F_GETFL);

	/* The loop must not block, and the flag is shared with the caller, so it is put back. */
	fcntl(caller->fd, F_SETFL, flags | O_NONBLOCK);
	int result = endpoint_connect(caller->fd, caller->family, relay);
	fcntl(caller->fd, F_SETFL, flags);

	if (result < 0 && result != -EINPROGRESS)
		return result;
	*source = endpoint_of_socket(caller->fd);
	/* On a socket that is connecting, the kernel ignores the call's address and waits. */
	if (flags & O_NONBLOCK && !caller->sending)
		caller_refuse(caller, -EINPROGRESS);
	else
		caller_pass(caller);
	return 0;
}
