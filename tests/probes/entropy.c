/* entropy
 * Prints what each source of randomness gives, also in two forked children. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t from_device(const char *path)
{
	uint64_t value = 0;

	return read(open(path, O_RDONLY), &value, sizeof(value)) == sizeof(value) ? value : 0;
}

static uint64_t from_libc(void)
{
	uint64_t value = 0;

	return getrandom(&value, sizeof(value), 0) == sizeof(value) ? value : 0;
}

int main(void)
{
	uint64_t raw = 0;

	syscall(SYS_getrandom, &raw, sizeof(raw), 0);
	printf("raw %lx\n", raw);
	printf("libc %lx\n", from_libc());
	printf("urandom %lx\n", from_device("/dev/urandom"));
	printf("random %lx\n", from_device("/dev/random"));
	printf("stack %p\n", (void *)&raw);
	fflush(stdout);
	for (int child = 0; child < 2; child++) {
		if (fork() == 0)
			return printf("child%d %lx\n", child, from_libc()) < 0;
		wait(NULL);
	}
	return 0;
}
