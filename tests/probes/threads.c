/* threads COUNT FILE
 * Starts so many threads. Once all are there, each opens the file ten times by a bare system call,
 * which the shim leaves to the filter. None ends before the last is done. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t everyone;

static void *open_often(void *file)
{
	pthread_barrier_wait(&everyone);
	for (int i = 0; i < 10; i++) {
		int fd = (int)syscall(SYS_openat, AT_FDCWD, file, O_RDONLY, 0, 0, 0);

		if (fd < 0)
			exit(1);
		close(fd);
	}
	pthread_barrier_wait(&everyone);
	return NULL;
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? atoi(argv[1]) : 0;
	pthread_attr_t small;
	pthread_t thread;

	if (count < 1)
		return 2;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&everyone, NULL, count);
	for (int i = 1; i < count; i++)
		if (pthread_create(&thread, &small, open_often, argv[2]) != 0)
			return 2;
	open_often(argv[2]);
	return 0;
}
