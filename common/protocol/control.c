#include "common/protocol/control.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(CONTROL_MAX_FDS * sizeof(int))];
};

int control_send(int socket, const struct control_message *message, const int *fds, size_t count)
{
	union rights rights = { 0 };
	struct iovec data = { (void *)message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &data, .msg_iovlen = 1 };

	if (count) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&rights.header), fds, count * sizeof(int));
		packet.msg_control = &rights;
		packet.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int control_receive(int socket, struct control_message *message, int fds[CONTROL_MAX_FDS])
{
	union rights rights = { 0 };
	struct iovec data = { message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = CMSG_LEN(CONTROL_MAX_FDS * sizeof(int)) };

	memset(fds, -1, CONTROL_MAX_FDS * sizeof(int));

	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));

	if (size <= 0)
		return size == 0 || errno == ECONNRESET ? -EPIPE : -errno;
	if (CMSG_FIRSTHDR(&packet) && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
	if (packet.msg_flags & MSG_CTRUNC)
		return -EMFILE;
	if (size != sizeof(*message))
		return -EPROTO;
	message->step[sizeof(message->step) - 1] = '\0';
	return 0;
}
