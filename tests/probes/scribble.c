/* scribble MAPPED EMPTIED REMOVED
 * Changes the first file through a mapping, empties the second and removes the third. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = argc == 4 ? open(argv[1], O_RDWR) : -1;
	char *bytes = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);

	if (bytes == MAP_FAILED || creat(argv[2], 0644) < 0 || unlink(argv[3]) < 0) {
		perror("scribble");
		return 1;
	}
	bytes[0] = '#';
	return 0;
}
