/* Remembers the paths of directory descriptors, so that a relative name costs no extra system
 * call. An entry goes stale when its number is given out again, which we or the supervisor see. */
#include <string.h>

#include "shim/preload/shim.h"

#define BASES 16

struct base {
	_Atomic uint32_t generation; /* bumped to forget */
	_Atomic uint32_t sequence;   /* odd while what follows is being written */
	uint32_t valid_generation, valid_epoch;
	int fd;
	uint8_t length;
	char path[LANE_PATH_SIZE];
};

/* The last is for the working directory. */
static struct base bases[BASES + 1];

static struct base *base_for(int fd)
{
	return &bases[fd < 0 ? BASES : fd % BASES];
}

int base_forget(int fd)
{
	if ((fd >= 0 || fd == AT_FDCWD) && base_for(fd)->sequence)
		base_for(fd)->generation++;
	return fd;
}

void base_forget_all(void)
{
	for (int fd = 0; fd < BASES; fd++)
		base_forget(fd);
}

size_t base_ask_kernel(int fd, char path[LANE_PATH_SIZE])
{
	static const char prefix[] = "/proc/thread-self/fd/";
	char link[sizeof(prefix) + 10];
	char *start = link + sizeof(link) - 1;
	long length;

	if (fd == AT_FDCWD) {
		length = raw_call(SYS_getcwd, (long)path, LANE_PATH_SIZE, 0, 0, 0, 0) - 1;
	} else {
		*start = '\0';
		do
			*--start = (char)('0' + fd % 10);
		while (fd /= 10);
		start = memcpy(start - strlen(prefix), prefix, sizeof(prefix) - 1);
		length = raw_call(SYS_readlinkat, AT_FDCWD, (long)start, (long)path, LANE_PATH_SIZE,
				  0, LANE_MARK);
	}
	return length > 0 && length < LANE_PATH_SIZE && path[0] == '/' ? (size_t)length : 0;
}

static size_t recall(const struct base *base, int fd, uint32_t epoch, char path[LANE_PATH_SIZE])
{
	uint32_t sequence = base->sequence;
	size_t length = base->length;

	if (sequence % 2 || base->fd != fd || base->valid_epoch != epoch ||
	    base->valid_generation != base->generation)
		return 0;
	memcpy(path, base->path, length);
	atomic_thread_fence(memory_order_acquire);
	return base->sequence == sequence ? length : 0;
}

/* generation is the base's from before the path was found out. */
static void remember(int fd, uint32_t generation, uint32_t epoch, const char *path, size_t length)
{
	struct base *base = base_for(fd);
	uint32_t sequence = base->sequence;

	if (sequence % 2 || !process_owns_memory() ||
	    !atomic_compare_exchange_strong(&base->sequence, &sequence, sequence + 1))
		return;
	base->fd = fd;
	base->valid_epoch = epoch;
	base->valid_generation = generation;
	base->length = (uint8_t)length;
	memcpy(base->path, path, length);
	base->sequence = sequence + 2;
}

size_t base_path(int dir_fd, uint32_t epoch, char path[LANE_PATH_SIZE])
{
	const struct base *base = base_for(dir_fd);
	uint32_t generation = base->generation;
	size_t length = recall(base, dir_fd, epoch, path);

	if (length)
		return length;
	length = base_ask_kernel(dir_fd, path);
	remember(dir_fd, generation, epoch, path, length);
	return length;
}

int base_derive(int fd, int dir_fd, const char *name)
{
	if (fd < 0)
		return fd;

	char path[LANE_PATH_SIZE];
	uint32_t epoch = base_for(dir_fd)->valid_epoch;
	size_t length = recall(base_for(dir_fd), dir_fd, epoch, path), size = strlen(name);

	base_forget(fd);
	if (length <= 1 || length + 1 + size >= LANE_PATH_SIZE)
		return fd;
	if (size)
		path[length++] = '/';
	memcpy(path + length, name, size + 1);
	remember(fd, base_for(fd)->generation, epoch, path, length + size);
	return fd;
}
