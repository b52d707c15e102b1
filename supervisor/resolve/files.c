#include "supervisor/resolve/files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "common/base/clock.h"
#include "common/base/path.h"
#include "common/base/table.h"

/* uthash lets a chain grow to ten, and nearly every step along one misses the processor's cache. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 5U

#define MOST_FILES 50000
#define LIFETIME_NS NS_PER_SECOND

/* File times come from a clock that can be this far behind. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)

struct entry {
	UT_hash_handle hh;
	struct file file;
	bool told;     /* known from a call, not from looking */
	bool unstable; /* a call that changes it may still be on its way: look every time */
	char path[];
};

struct files {
	int root_fd;
	uid_t user;
	struct entry *looked, *told; /* apart, so that forgetting the one does not walk the other */
	struct entry *recent;	     /* the last that was found; calls come in runs */
	uint64_t began_ns;	     /* by the clock that stamps files */
	uint64_t filled_since_ns;
};

struct files *files_new(int root_fd)
{
	struct files *files = xcalloc(1, sizeof(*files));

	files->root_fd = root_fd;
	files->user = geteuid();
	files->began_ns = clock_ns(CLOCK_REALTIME_COARSE);
	return files;
}

static void entry_free(struct entry *entry)
{
	free(entry->file.link);
	free(entry);
}

void files_free(struct files *files)
{
	if (!files)
		return;
	TABLE_CLEAR(files->looked, entry_free);
	TABLE_CLEAR(files->told, entry_free);
	free(files);
}

int files_root(const struct files *files)
{
	return files->root_fd;
}

static struct entry *find(struct files *files, const char *path, size_t length)
{
	struct entry *entry = files->recent;

	if (entry && entry->hh.keylen == length && memcmp(entry->path, path, length) == 0)
		return entry;
	HASH_FIND(hh, files->looked, path, length, entry);
	if (!entry)
		HASH_FIND(hh, files->told, path, length, entry);
	if (entry)
		files->recent = entry;
	return entry;
}

static struct entry *insert(struct entry **table, const char *path, size_t length)
{
	struct entry *entry = xcalloc(1, sizeof(*entry) + length + 1);

	memcpy(entry->path, path, length);
	HASH_ADD(hh, *table, path, length, entry);
	return entry;
}

static void forget(struct files *files, struct entry *entry)
{
	if (!entry)
		return;

	struct entry **table = entry->told ? &files->told : &files->looked;

	files->recent = NULL;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the entry is in that table */
	HASH_DEL(*table, entry);
	entry_free(entry);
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

static void look(const struct files *files, struct entry *entry, uint64_t time_ns)
{
	const char *relative = entry->path[1] ? entry->path + 1 : ".";
	char text[PATH_MAX];
	struct statx status;

	free(TAKE(entry->file.link));
	entry->file.mode = 0;
	if (statx(files->root_fd, relative, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_TYPE | STATX_MODE | STATX_UID | STATX_INO | STATX_CTIME | STATX_BTIME,
		  &status) < 0)
		return;
	if (S_ISLNK(status.stx_mode)) {
		if (!files_read_link(files, entry->path, text) ||
		    (time_ns && is_from_the_future(files, &status, time_ns)))
			return;
		entry->file.link = xstrdup(text);
	}
	entry->file.mode = status.stx_mode;
	entry->file.ours = status.stx_uid == files->user;
	entry->file.device = makedev(status.stx_dev_major, status.stx_dev_minor);
	entry->file.inode = status.stx_ino;
	entry->file.is_new =
		(status.stx_mask & STATX_BTIME) && stamp_ns(&status.stx_btime) >= files->began_ns;
}

/* The sandbox can change these only by calls that we are told of. */
static bool is_steady(const struct file *file)
{
	return S_ISDIR(file->mode) || S_ISLNK(file->mode) || (S_ISREG(file->mode) && !file->ours);
}

const struct file *files_get(struct files *files, const char *path, size_t length, uint64_t time_ns,
			     bool fresh)
{
	struct entry *entry = find(files, path, length);

	if (entry && !entry->unstable && (!fresh || is_steady(&entry->file)))
		return &entry->file;
	if (!entry)
		entry = insert(&files->looked, path, length);
	look(files, entry, time_ns);
	return &entry->file;
}

struct file *files_directory(struct files *files, const char *path, size_t length)
{
	struct entry *entry = find(files, path, length);

	return entry && !entry->unstable && S_ISDIR(entry->file.mode) ? &entry->file : NULL;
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
	files->recent = NULL;
	TABLE_CLEAR(files->looked, entry_free);
}

void files_will_change(struct files *files, const char *path, bool with_contents)
{
	size_t length = strlen(path);

	if (with_contents)
		forget_looked(files);
	forget(files, find(files, path, length));
	insert(&files->looked, path, length)->unstable = true;
}

static struct entry *tell(struct files *files, const char *path, size_t length, mode_t mode)
{
	forget(files, find(files, path, length));

	struct entry *entry = insert(&files->told, path, length);

	entry->file.mode = mode;
	entry->file.is_new = entry->told = true;
	return entry;
}

void files_changed(struct files *files, const char *path, const char *link)
{
	if (!link)
		return forget(files, find(files, path, strlen(path)));
	tell(files, path, strlen(path), S_IFLNK | 0777)->file.link = xstrdup(link);

	/* The directories that lead to it may be gone by now too. */
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		const struct entry *parent = find(files, path, (size_t)(slash - path));

		if (!parent || !parent->told)
			tell(files, path, (size_t)(slash - path), S_IFDIR | 0777);
	}
}

void files_made_directory(struct files *files, const char *path)
{
	files_changed(files, path, NULL);
	insert(&files->looked, path, strlen(path))->file =
		(struct file){ .mode = S_IFDIR | 0777, .is_new = true };
}

static void move_told_below(struct files *files, const char *from, const char *to)
{
	struct strings moved = { 0 };
	struct entry *entry, *next;

	HASH_ITER(hh, files->told, entry, next) {
		const char *rest = path_below(entry->path, from);

		/* No walk gets as far as a longer name, and renames could grow it without end. */
		if (rest && entry->file.link && strlen(to) + 1 + strlen(rest) < PATH_MAX) {
			strings_addf(&moved, "%s/%s", to[1] ? to : "", rest);
			strings_add(&moved, entry->file.link);
		}
		if (rest)
			forget(files, entry);
	}
	for (size_t i = 0; i < moved.count; i += 2)
		files_changed(files, moved.items[i], moved.items[i + 1]);
	strings_clear(&moved);
}

void files_renamed(struct files *files, const char *from, const char *to)
{
	const struct entry *old = find(files, from, strlen(from));
	bool was_directory = old && S_ISDIR(old->file.mode);
	bool had_links = was_directory && old->told;
	AUTO_FREE char *link = old && old->file.link ? xstrdup(old->file.link) : NULL;

	files_changed(files, from, NULL);
	files_changed(files, to, link);
	if (was_directory || S_ISDIR(files_get(files, to, strlen(to), 0, false)->mode))
		forget_looked(files);
	if (had_links)
		move_told_below(files, from, to);
}

void files_exchanged(struct files *files, const char *one, const char *other)
{
	static const char aside[] = "."; /* no walk asks for a relative name */

	/* What we have looked at may already be the outcome. */
	forget_looked(files);
	files_renamed(files, one, aside);
	forget_looked(files);
	files_renamed(files, other, one);
	files_renamed(files, aside, other);
}

void files_note_miss(struct files *files, const char *path)
{
	struct entry *entry = find(files, path, strlen(path));

	if (entry && !entry->file.mode && !entry->unstable)
		entry->file.missed = true;
}

void files_forget(struct files *files, const char *path)
{
	struct entry *entry, *next;

	forget_looked(files);
	HASH_ITER(hh, files->told, entry, next)
		if (path_within(entry->path, path))
			forget(files, entry);
}

void files_expire(struct files *files)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	if (HASH_COUNT(files->looked) < MOST_FILES && now_ns - files->filled_since_ns < LIFETIME_NS)
		return;
	forget_looked(files);
	if (HASH_COUNT(files->told) > MOST_FILES)
		TABLE_CLEAR(files->told, entry_free);
	files->filled_since_ns = now_ns;
}
