/* datagrams PATH...
 * Binds a Unix datagram socket at each path, and holds them until it is killed. */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct sockaddr_un address = { .sun_family = AF_UNIX };

		memcpy(address.sun_path, argv[i], strnlen(argv[i], sizeof(address.sun_path) - 1));
		if (bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&address,
			 sizeof(address)) < 0)
			return 1;
	}
	return pause();
}
