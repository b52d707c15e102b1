/* A sandbox is kept from the socket three times over: limen's state is hidden, connecting to a
 * socket of the host is gated, and each side looks at who the other is. Only the last is here. */
#include "supervisor/live/link.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/table.h"
#include "common/protocol/descriptors.h"
#include "policy/host/dirs.h"

char *link_path(const char *home, const char *id, const char *project)
{
	AUTO_FREE char *name = xasprintf(STATE_LIVE "/%s.%08x", id,
					 (uint32_t)table_hash(project, strlen(project), 0));

	return dirs_path(DIR_STATE, home, name);
}

/* An address holds 107 bytes, so a longer path goes through its folder's descriptor. */
static int reach(int fd, const char *path, bool binds)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_FREE char *above = path_parent(path);
	AUTO_CLOSE int folder = -1;

	if (strlen(path) < sizeof(address.sun_path))
		snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	else if ((folder = open(above, O_PATH | O_CLOEXEC)) >= 0)
		snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder,
			 path_name(path));
	else
		return -errno;
	if (binds)
		return bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;
	return connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;
}

static int want_senders(int fd)
{
	return setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ? -errno : 0;
}

int link_listen(const char *path)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int r = fd < 0 ? -errno : reach(fd, path, true);

	if (r == -ENOENT) {
		AUTO_FREE char *folder = path_parent(path);

		r = file_make_dirs(folder, 0700) ?: reach(fd, path, true);
	}
	return r ?: listen(fd, SOMAXCONN) < 0 ? -errno : take_fd(&fd);
}

int link_connect(const char *path)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	int r = fd < 0 ? -errno : want_senders(fd) ?: reach(fd, path, false);

	return r ?: take_fd(&fd);
}

/* Every sandbox has a user namespace of its own, and there is no way back out of one. */
static bool is_outside(const struct ucred *who)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/ns/user", who->pid);
	struct stat theirs, ours;

	return who->uid == geteuid() && who->pid > 0 && stat(path, &theirs) == 0 &&
	       stat("/proc/self/ns/user", &ours) == 0 && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

/* A peer that died long ago may have left its id to a process outside. So nothing counts that was
 * sent before we looked, and the sender of what comes next is looked at again. */
int link_accept(int listener)
{
	AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer = { 0 };
	char early;

	if (fd < 0)
		return -errno;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
	    is_outside(&peer) && want_senders(fd) == 0 && recv(fd, &early, 1, MSG_PEEK) < 0 &&
	    errno == EAGAIN)
		return take_fd(&fd);
	link_send(fd, json_pack("{ss ss}", "type", "error", "text", "refused: " LINK_STRANGER),
		  NULL, 0);
	return -EPERM;
}

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(LINK_FDS * sizeof(int))];
};

int link_send(int link, json_t *message, const int *fds, size_t count)
{
	AUTO_JSON json_t *owned = must_alloc(message);
	AUTO_FREE char *text = must_alloc(json_dumps(owned, JSON_COMPACT));

	if (strlen(text) > LINK_MESSAGE_LIMIT)
		return -EMSGSIZE;
	return descriptors_send(link, text, strlen(text), fds, count);
}

static void take_control(struct msghdr *packet, struct ucred *sender, int fds[LINK_FDS])
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
		size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);

		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(sender, CMSG_DATA(part), sizeof(*sender));
		for (size_t i = 0; part->cmsg_type == SCM_RIGHTS && i < count; i++) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + i * sizeof(int), sizeof(int));
			if (fds && i < LINK_FDS)
				fds[i] = fd;
			else
				close(fd);
		}
	}
}

int link_receive(int link, bool check, json_t **ret, int fds[LINK_FDS])
{
	AUTO_FREE char *text = must_alloc(malloc(LINK_MESSAGE_LIMIT));
	union control control;
	struct iovec part = { text, LINK_MESSAGE_LIMIT };
	struct msghdr packet = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	struct ucred sender = { 0 };
	ssize_t size = descriptors_receive_packet(link, &packet);

	if (fds)
		memset(fds, -1, LINK_FDS * sizeof(int));
	if (size < 0)
		return -errno;
	take_control(&packet, &sender, fds);

	AUTO_JSON json_t *message = json_loadb(text, (size_t)size, 0, NULL);
	int r = size == 0			? -EPIPE
		: check && !is_outside(&sender) ? -EPERM
		: !json_is_object(message)	? -EPROTO
						: 0;

	for (int i = 0; r < 0 && fds && i < LINK_FDS; i++)
		close_slot(&fds[i]);
	if (r == 0)
		*ret = TAKE(message);
	return r;
}

bool link_is(const json_t *message, const char *type)
{
	return strcmp(json_string_value(json_object_get(message, "type")) ?: "", type) == 0;
}
