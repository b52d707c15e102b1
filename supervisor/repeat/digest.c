/* The cache is a table of fixed size, and a file has one slot in it. There is no lock: a slot that
 * two runs wrote at once fails its checksum, and so is a miss. */
#include "supervisor/repeat/digest.h"

#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/table.h"
#include "policy/host/dirs.h"

#define CACHE_NAME "hashes-1"
#define SLOTS 131072

/* File times can be this coarse, so a file so young could change again without showing it. */
#define RACY_SECONDS 2

struct identity {
	uint64_t device, inode, size;
	struct timespec modified, changed;
};

struct slot {
	struct identity identity;
	char digest[2 * SHA256_DIGEST_SIZE];
	uint64_t checksum;
};

int digest_open_cache(const char *home)
{
	AUTO_FREE char *folder = dirs_path(DIR_CACHE, home, "");
	AUTO_FREE char *path = path_join(folder, CACHE_NAME);

	if (file_make_dirs(folder, 0700) < 0)
		return -1;
	return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

static bool identify(int fd, struct identity *ret)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	*ret = (struct identity){ status.st_dev, status.st_ino, (uint64_t)status.st_size,
				  status.st_mtim, status.st_ctim };
	return true;
}

static uint64_t checksum_of(const struct slot *slot)
{
	return table_hash(slot, offsetof(struct slot, checksum), 0);
}

static bool compute(int fd, digest_text ret)
{
	uint8_t block[1 << 16];
	struct sha256_ctx context;
	ssize_t size;

	sha256_init(&context);
	while ((size = read(fd, block, sizeof(block))) > 0)
		sha256_add(&context, block, (size_t)size);
	sha256_end(&context, ret);
	return size == 0;
}

bool digest_file(int cache, int fd, digest_text ret)
{
	time_t began = time(NULL);
	struct identity identity;
	struct slot slot;

	if (!identify(fd, &identity))
		return false;

	off_t place = (off_t)(table_hash(&identity, offsetof(struct identity, size), 0) % SLOTS *
			      sizeof(slot));

	if (pread(cache, &slot, sizeof(slot), place) == sizeof(slot) &&
	    slot.checksum == checksum_of(&slot) &&
	    memcmp(&slot.identity, &identity, sizeof(identity)) == 0) {
		*(char *)mempcpy(ret, slot.digest, sizeof(slot.digest)) = '\0';
		return true;
	}
	if (!compute(fd, ret))
		return false;
	/* If it changed as we read it, its identity did too, and this slot will never match. */
	if (cache >= 0 && identity.changed.tv_sec < began - RACY_SECONDS) {
		slot.identity = identity;
		memcpy(slot.digest, ret, sizeof(slot.digest));
		slot.checksum = checksum_of(&slot);
		(void)!pwrite(cache, &slot, sizeof(slot), place);
	}
	return true;
}
