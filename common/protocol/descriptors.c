#include "common/protocol/descriptors.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
};

int descriptors_send(int socket, const void *data, size_t size, const int *fds, size_t count)
{
	union rights rights = { 0 };
	struct iovec part = { (void *)data, size };
	struct msghdr packet = { .msg_iov = &part, .msg_iovlen = 1 };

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

ssize_t descriptors_receive_packet(int socket, struct msghdr *packet)
{
	ssize_t got;

	/* If the peer closed with our messages unread, a reset comes once, ahead of its own. */
	do
		got = recvmsg(socket, packet, MSG_CMSG_CLOEXEC);
	while (got < 0 && (errno == EINTR || errno == ECONNRESET));
	return got;
}

int descriptors_receive(int socket, void *data, size_t size, int *fds, size_t count)
{
	union rights rights = { 0 };
	struct iovec part = { data, size };
	struct msghdr packet = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = CMSG_LEN(count * sizeof(int)) };

	memset(fds, -1, count * sizeof(int));

	ssize_t got = descriptors_receive_packet(socket, &packet);

	if (got <= 0)
		return got == 0 ? -EPIPE : -errno;
	if (CMSG_FIRSTHDR(&packet) && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
	if (packet.msg_flags & MSG_CTRUNC)
		return -EMFILE;
	return (size_t)got == size ? 0 : -EPROTO;
}
