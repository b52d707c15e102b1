/* TCP load for the benchmark.
 *
 *   tcp serve ADDRESS PORT              reads each connection to its end, then answers one byte
 *   tcp send ADDRESS PORT COUNT BYTES   makes COUNT such connections; prints the microseconds taken
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

static char buffer[128 * 1024];

static void serve(const struct sockaddr_in *address)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (const struct sockaddr *)address, sizeof(*address)) < 0 ||
	    listen(listener, SOMAXCONN) < 0)
		err(1, "listen");
	for (int peer; (peer = accept(listener, NULL, NULL)) >= 0; close(peer)) {
		while (read(peer, buffer, sizeof(buffer)) > 0)
			continue;
		send(peer, "!", 1, MSG_NOSIGNAL);
	}
	err(1, "accept");
}

static void send_once(const struct sockaddr_in *address, size_t left)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0)
		err(1, "connect");
	while (left > 0) {
		ssize_t sent = write(fd, buffer, MIN(left, sizeof(buffer)));

		if (sent < 0)
			err(1, "write");
		left -= sent;
	}
	if (shutdown(fd, SHUT_WR) < 0 || read(fd, buffer, 1) != 1)
		errx(1, "no answer");
	close(fd);
}

static long long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET };

	if (argc < 4 || inet_pton(AF_INET, argv[2], &address.sin_addr) != 1)
		errx(2, "usage: tcp serve|send ADDRESS PORT [COUNT BYTES]");
	address.sin_port = htons(atoi(argv[3]));
	if (strcmp(argv[1], "serve") == 0)
		serve(&address);
	if (argc != 6)
		errx(2, "usage: tcp send ADDRESS PORT COUNT BYTES");

	/* Untouched memory is one shared page, which would flatter every copy. */
	memset(buffer, 'x', sizeof(buffer));

	long long start = microseconds();

	for (int left = atoi(argv[4]); left > 0; left--)
		send_once(&address, strtoull(argv[5], NULL, 10));
	printf("%lld\n", microseconds() - start);
	return 0;
}
