#include "supervisor/resolve/files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "policy/base/clock.h"
#include "policy/base/path.h"

#define MOST_FILES 50000
#define LIFETIME_NS NS_PER_SECOND

/* File times come from a clock that can be this far behind. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)

struct files {
	int root_fd;
	struct file *looked, *told; /* apart, so that forgetting the one does not walk the other */
	uint64_t began_ns;	    /* by the clock that stamps files */
	uint64_t filled_since_ns;
};

struct files *files_new(int root_fd)
{
	struct files *files = xcalloc(1, sizeof(*files));

	files->root_fd = root_fd;
	files->began_ns = clock_ns(CLOCK_REALTIME_COARSE);
	return files;
}

static void file_free(struct file *file)
{
	free(file->link);
	free(file);
}

void files_free(struct files *files)
{
	if (!files)
		return;
	TABLE_CLEAR(files->looked, file_free);
	TABLE_CLEAR(files->told, file_free);
	free(files);
}

static struct file *find(struct files *files, const char *path, size_t length)
{
	struct file *file;

	HASH_FIND(hh, files->looked, path, length, file);
	if (!file)
		HASH_FIND(hh, files->told, path, length, file);
	return file;
}

static struct file *insert(struct file **table, const char *path, size_t length)
{
	struct file *file = xcalloc(1, sizeof(*file) + length + 1);

	memcpy(file->path, path, length);
	HASH_ADD(hh, *table, path, length, file);
	return file;
}

static void forget(struct files *files, struct file *file)
{
	if (!file)
		return;

	struct file **table = file->told ? &files->told : &files->looked;

	HASH_DEL(*table, file);
	file_free(file);
}

static uint64_t stamp_ns(const struct statx_timestamp *stamp)
{
	return (uint64_t)stamp->tv_sec * NS_PER_SECOND + stamp->tv_nsec;
}

/* Had the sandbox made this link before the call we are judging, we would have been told of it. */
static bool is_from_the_future(const struct files *files, const struct statx *link,
			       uint64_t time_ns)
{
	uint64_t made_ns = stamp_ns(&link->stx_ctime);
	uint64_t call_ns = time_ns + clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);

	return made_ns >= files->began_ns && made_ns + FILE_CLOCK_LAG_NS > call_ns;
}

bool files_read_link(const struct files *files, const char *path, char text[PATH_MAX])
{
	ssize_t length = readlinkat(files->root_fd, path + 1, text, PATH_MAX - 1);

	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

static void look(const struct files *files, struct file *file, uint64_t time_ns)
{
	const char *relative = file->path[1] ? file->path + 1 : ".";
	char text[PATH_MAX];
	struct statx status;

	free(TAKE(file->link));
	file->mode = 0;
	if (statx(files->root_fd, relative, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_TYPE | STATX_MODE | STATX_UID | STATX_INO | STATX_CTIME | STATX_BTIME,
		  &status) < 0)
		return;
	if (S_ISLNK(status.stx_mode)) {
		if (!files_read_link(files, file->path, text) ||
		    (time_ns && is_from_the_future(files, &status, time_ns)))
			return;
		file->link = xstrdup(text);
	}
	file->mode = status.stx_mode;
	file->owner = status.stx_uid;
	file->device = makedev(status.stx_dev_major, status.stx_dev_minor);
	file->inode = status.stx_ino;
	file->is_new =
		(status.stx_mask & STATX_BTIME) && stamp_ns(&status.stx_btime) >= files->began_ns;
}

const struct file *files_get(struct files *files, const char *path, size_t length, uint64_t time_ns,
			     bool fresh)
{
	struct file *file = find(files, path, length);

	if (file && !file->unstable && (!fresh || S_ISDIR(file->mode) || S_ISLNK(file->mode)))
		return file;
	if (!file)
		file = insert(&files->looked, path, length);
	look(files, file, time_ns);
	return file;
}

bool files_is_directory(struct files *files, const char *path, size_t length)
{
	const struct file *file = find(files, path, length);

	return file && !file->unstable && S_ISDIR(file->mode);
}

int files_open(const struct files *files, const char *path)
{
	/* The sandbox may swap in a link or a FIFO at any time. */
	struct open_how how = { .flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, files->root_fd, path, &how, sizeof(how));
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -errno;
	return S_ISREG(status.st_mode) ? take_fd(&fd) : -EINVAL;
}

static void forget_looked(struct files *files)
{
	TABLE_CLEAR(files->looked, file_free);
}

void files_will_change(struct files *files, const char *path, bool with_contents)
{
	size_t length = strlen(path);

	if (with_contents)
		forget_looked(files);
	forget(files, find(files, path, length));
	insert(&files->looked, path, length)->unstable = true;
}

static struct file *tell(struct files *files, const char *path, size_t length, mode_t mode)
{
	forget(files, find(files, path, length));

	struct file *file = insert(&files->told, path, length);

	file->mode = mode;
	file->is_new = file->told = true;
	return file;
}

void files_changed(struct files *files, const char *path, const char *link)
{
	if (!link)
		return forget(files, find(files, path, strlen(path)));
	tell(files, path, strlen(path), S_IFLNK | 0777)->link = xstrdup(link);

	/* The directories that lead to it may be gone by now too. */
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		const struct file *parent = find(files, path, (size_t)(slash - path));

		if (!parent || !parent->told)
			tell(files, path, (size_t)(slash - path), S_IFDIR | 0777);
	}
}

static void move_told_below(struct files *files, const char *from, const char *to)
{
	struct strings moved = { 0 };
	struct file *file, *next;

	HASH_ITER(hh, files->told, file, next) {
		const char *rest = path_below(file->path, from);

		if (rest && file->link) {
			strings_addf(&moved, "%s/%s", to, rest);
			strings_add(&moved, file->link);
		}
		if (rest)
			forget(files, file);
	}
	for (size_t i = 0; i < moved.count; i += 2)
		files_changed(files, moved.items[i], moved.items[i + 1]);
	strings_clear(&moved);
}

void files_renamed(struct files *files, const char *from, const char *to)
{
	const struct file *old = find(files, from, strlen(from));
	bool was_directory = old && S_ISDIR(old->mode);
	bool had_links = was_directory && old->told;
	AUTO_FREE char *link = old && old->link ? xstrdup(old->link) : NULL;

	files_changed(files, from, NULL);
	files_changed(files, to, link);
	if (was_directory || S_ISDIR(files_get(files, to, strlen(to), 0, false)->mode))
		forget_looked(files);
	if (had_links)
		move_told_below(files, from, to);
}

void files_note_miss(struct files *files, const char *path)
{
	struct file *file = find(files, path, strlen(path));

	if (file && !file->mode && !file->unstable)
		file->missed = true;
}

void files_expire(struct files *files)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (HASH_COUNT(files->looked) < MOST_FILES && now_ns - files->filled_since_ns < LIFETIME_NS)
		return;
	forget_looked(files);
	if (HASH_COUNT(files->told) > MOST_FILES)
		TABLE_CLEAR(files->told, file_free);
	files->filled_since_ns = now_ns;
}
