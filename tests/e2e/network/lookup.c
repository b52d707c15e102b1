/* usage: lookup NAME. Prints a web page; built against musl, whose resolver is its own. */
#include <netdb.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	char page[512];

	if (argc != 2 || getaddrinfo(argv[1], "80", &hints, &found) != 0)
		return 2;

	int fd = socket(found->ai_family, SOCK_STREAM, 0);

	if (connect(fd, found->ai_addr, found->ai_addrlen) < 0 ||
	    write(fd, "GET /\r\n\r\n", 9) != 9)
		return 3;

	ssize_t size = read(fd, page, sizeof(page));

	return size <= 0 || write(STDOUT_FILENO, page, size) != size;
}
