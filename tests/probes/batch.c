/* batch ADDRESS...
 * Sends one datagram to each Unix socket path, or to port 9 of each IPv4 address, in one sendmmsg.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define MOST 8

int main(int argc, char **argv)
{
	union {
		struct sockaddr_in internet;
		struct sockaddr_un local;
	} to[MOST] = { 0 };
	struct mmsghdr messages[MOST] = { 0 };
	int count = argc - 1 < MOST ? argc - 1 : MOST;

	for (int i = 0; i < count; i++) {
		to[i].internet = (struct sockaddr_in){ AF_INET, htons(9), { 0 }, { 0 } };
		if (inet_pton(AF_INET, argv[i + 1], &to[i].internet.sin_addr) != 1) {
			to[i].local.sun_family = AF_UNIX;
			snprintf(to[i].local.sun_path, sizeof(to[i].local.sun_path), "%s",
				 argv[i + 1]);
		}
		messages[i].msg_hdr.msg_name = &to[i];
		messages[i].msg_hdr.msg_namelen = sizeof(to[i].local);
	}
	if (sendmmsg(socket(to[0].local.sun_family, SOCK_DGRAM, 0), messages, count, 0) == count)
		return 0;
	perror("sendmmsg");
	return 1;
}
