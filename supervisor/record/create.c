#include "supervisor/record/create.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "policy/host/dirs.h"
#include "supervisor/record/destination.h"

#define RECORD_FLAGS (O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

void record_choose_id(struct new_record *record)
{
	uint16_t salt;
	struct tm now;

	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) < 0)
		salt = (uint16_t)getpid();
	clock_gettime(CLOCK_REALTIME, &record->started);
	gmtime_r(&record->started.tv_sec, &now);

	size_t length = strftime(record->id, sizeof(record->id), "%Y%m%d-%H%M%S", &now);

	snprintf(record->id + length, sizeof(record->id) - length, "-%04x", salt);
}

static int create_in_store(const char *home, struct new_record *record, struct error *err)
{
	AUTO_FREE char *store = dirs_path(DIR_STATE, home, STATE_RUNS);
	int r = file_make_dirs(store, 0700);

	while (r == 0) {
		AUTO_FREE char *path = xasprintf("%s/%s.jsonl", store, record->id);

		record->fd = open(path, RECORD_FLAGS | O_EXCL, 0600);
		if (record->fd >= 0) {
			flock(record->fd, LOCK_EX);
			record->path = TAKE(path);
			return 0;
		}
		r = errno == EEXIST ? 0 : -errno;
		record_choose_id(record);
	}
	return fail(err, -r, "cannot create a record in %s: %s; name another file with --record",
		    store, strerror(-r));
}

/* An earlier record may be replaced. Anything else is more likely a slip than a wish. */
static bool is_replaceable(int fd)
{
	static const char opening[] = "{\"format\":";
	char start[sizeof(opening) - 1];
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	return status.st_size == 0 || (pread(fd, start, sizeof(start), 0) == sizeof(start) &&
				       memcmp(start, opening, sizeof(start)) == 0);
}

static int create_at(const char *path, struct new_record *record, struct error *err)
{
	AUTO(destination_clear) struct destination destination = { 0 };
	struct stat status;
	int r = destination_open(path, &destination, err);

	if (r < 0)
		return r;

	AUTO_CLOSE int fd = open(destination.path, RECORD_FLAGS, 0600);

	if (fd < 0 && errno == ELOOP)
		return fail(err, ELOOP, "--record %s is a symbolic link; name the file itself",
			    path);
	if (fd < 0)
		return fail_errno(err, errno, "cannot create the record %s", path);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return fail(err, EBUSY, "another run is writing %s; give each its own --record",
			    path);
	if (!is_replaceable(fd))
		return fail(
			err, EEXIST,
			"--record %s exists and is not a record; remove it or choose another name",
			path);
	/* The command could write to its own record under the other name. */
	if (fstat(fd, &status) == 0 && status.st_nlink > 1)
		return fail(err, EMLINK,
			    "--record %s has a hard link; remove it or choose another name", path);
	if (ftruncate(fd, 0) < 0 || fchmod(fd, 0600) < 0)
		return fail_errno(err, errno, "cannot create the record %s", path);
	record->fd = take_fd(&fd);
	record->path = xstrdup(path);
	return 0;
}

int record_create(const char *path, const char *home, struct new_record *ret, struct error *err)
{
	struct new_record record = { .fd = -1 };

	record_choose_id(&record);

	int r = path ? create_at(path, &record, err) : create_in_store(home, &record, err);

	if (r == 0)
		*ret = record;
	return r;
}
