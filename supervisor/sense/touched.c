#include "supervisor/sense/touched.h"

#include <string.h>
#include <sys/auxv.h>

#include "common/base/clock.h"
#include "common/base/folder.h"
#include "common/base/path.h"

/* Reading a file before it changes is what tells a rewrite with the same bytes from a change, and
 * the caller waits for it. Past these, sizes and times decide. */
#define MOST_HASHED_FILES 2000
#define MOST_HASHED_BYTES (64 << 20)
#define LARGEST_HASHED (4 << 20)

#define MOST_NAME_BYTES (256 << 20)

static uint64_t stamp_ns(struct statx_timestamp stamp)
{
	return (uint64_t)stamp.tv_sec * NS_PER_SECOND + stamp.tv_nsec;
}

static uint64_t hash_more(uint64_t hash, const void *bytes, size_t size)
{
	if (!hash)
		memcpy(&hash, (const void *)getauxval(AT_RANDOM), sizeof(hash));
	return table_hash(bytes, size, hash) ?: 1;
}

/* False if a folder's mode keeps us from knowing. */
static bool look(int root, const char *path, struct glimpse *ret)
{
	AUTO_CLOSE int fd = folder_open(root, path + 1, O_PATH | O_NOFOLLOW);
	char link[PATH_MAX];
	struct statx status;
	ssize_t length;

	*ret = (struct glimpse){ 0 };
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
		return fd != -EACCES;
	*ret = (struct glimpse){ .mode = status.stx_mode,
				 .size = (off_t)status.stx_size,
				 .inode = status.stx_ino,
				 .born_ns = stamp_ns(status.stx_btime),
				 .modified_ns = stamp_ns(status.stx_mtime),
				 .changed_ns = stamp_ns(status.stx_ctime) };
	if (S_ISLNK(ret->mode) && (length = readlinkat(fd, "", link, sizeof(link))) > 0)
		ret->contents = hash_more(0, link, (size_t)length);
	return true;
}

/* 0 unless it is a regular file of this size that can be read. */
static uint64_t hash_file(int root, const char *path, off_t size)
{
	AUTO_CLOSE int fd = folder_open(root, path + 1, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
	AUTO_FREE char *bytes = must_alloc(malloc((size_t)size + 1));
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    read(fd, bytes, (size_t)size + 1) != size)
		return 0;
	return hash_more(0, bytes, (size_t)size);
}

static struct touched_path *find(const struct touched *touched, const char *path, size_t length)
{
	struct touched_path *entry;

	HASH_FIND(hh, touched->paths, path, length, entry);
	return entry;
}

struct touched_path *touched_find(struct touched *touched, const char *path)
{
	pthread_mutex_lock(&touched->lock);

	struct touched_path *entry = find(touched, path, strlen(path));

	pthread_mutex_unlock(&touched->lock);
	return entry;
}

struct touched_path *touched_add(struct touched *touched, const char *path, bool *is_new)
{
	size_t length = strlen(path);
	struct glimpse before;

	pthread_mutex_lock(&touched->lock);

	struct touched_path *entry = find(touched, path, length);

	touched->overflowed |= !entry && (HASH_COUNT(touched->paths) >= MOST_TOUCHED ||
					  touched->name_bytes >= MOST_NAME_BYTES);
	/* Behind a closed folder it only seems to be missing, and the call will fail. */
	*is_new = !entry && !touched->overflowed && look(touched->root, path, &before);
	if (*is_new) {
		entry = xcalloc(1, sizeof(*entry) + length + 1);
		memcpy(entry->path, path, length + 1);
		entry->before = before;
		if (S_ISREG(entry->before.mode) && entry->before.size == 0)
			entry->before.contents = hash_more(0, "", 0);
		entry->origin = entry->before.mode ? entry : NULL;
		HASH_ADD(hh, touched->paths, path, length, entry);
		touched->name_bytes += length;
	}
	pthread_mutex_unlock(&touched->lock);
	return entry;
}

bool touched_wants_hash(const struct touched *touched, const struct touched_path *entry)
{
	return S_ISREG(entry->before.mode) && !entry->before.contents &&
	       entry->before.size <= LARGEST_HASHED && touched->hashed_files < MOST_HASHED_FILES &&
	       touched->hashed_bytes < MOST_HASHED_BYTES;
}

void touched_hash(struct touched *touched, struct touched_path *entry)
{
	if (!touched_wants_hash(touched, entry))
		return;
	touched->hashed_files++;
	touched->hashed_bytes += (uint64_t)entry->before.size;
	entry->before.contents = hash_file(touched->root, entry->path, entry->before.size);
}

static void add_contents(struct touched *touched, const char *from, const char *to)
{
	AUTO(folder_clear) struct folder folder = { 0 };

	if (folder_read(touched->root, from + 1, &folder) < 0)
		return;
	VEC_EACH(item, &folder) {
		AUTO_FREE char *old = path_join(from, item->name), *new = path_join(to, item->name);
		bool source_is_new, target_is_new;

		/* Moving one tree to and fro must not cost its size for ever. */
		if (++touched->moved > 4 * MOST_TOUCHED || strlen(new) >= FOLDER_PATH_MAX) {
			pthread_mutex_lock(&touched->lock);
			touched->overflowed = true;
			pthread_mutex_unlock(&touched->lock);
			return;
		}

		struct touched_path *source = touched_add(touched, old, &source_is_new);
		struct touched_path *target = touched_add(touched, new, &target_is_new);

		if (!source || !target)
			return;
		if (source_is_new)
			touched_hash(touched, source);
		if (target_is_new)
			touched_hash(touched, target);
		target->origin = source->origin;
		if (S_ISDIR(item->status.st_mode) && strcmp(item->name, ".git") != 0)
			touched_add_moving(touched, old, new);
	}
}

void touched_add_moving(struct touched *touched, const char *from, const char *to)
{
	mode_t from_mode = folder_unlock(touched->root, from + 1);
	mode_t to_mode = folder_unlock(touched->root, to + 1);

	add_contents(touched, from, to);
	if (from_mode)
		folder_chmod(touched->root, from + 1, from_mode);
	if (to_mode)
		folder_chmod(touched->root, to + 1, to_mode);
}

static bool has_same_stamps(const struct glimpse *one, const struct glimpse *other)
{
	return one->size == other->size && one->modified_ns == other->modified_ns;
}

static bool is_unchanged(const struct touched *touched, const struct touched_path *entry)
{
	const struct glimpse *before = &entry->before, *after = &entry->after;

	if (entry->is_late && before->mode && after->mode)
		return S_ISDIR(after->mode) || after->changed_ns < touched->began_ns;
	if (before->mode != after->mode || S_ISLNK(before->mode))
		return before->mode == after->mode && before->contents == after->contents;
	if (!S_ISREG(before->mode) || before->size != after->size)
		return !S_ISREG(before->mode);

	uint64_t contents =
		before->contents ? hash_file(touched->root, entry->path, after->size) : 0;

	if (contents)
		return contents == before->contents;
	return has_same_stamps(before, after) && before->inode == after->inode &&
	       (!entry->is_written || before->changed_ns == after->changed_ns);
}

/* A rename is seen before it runs, so it may have failed. An overlay gives a file a new inode. */
static bool was_renamed(const struct touched_path *entry)
{
	const struct touched_path *origin = entry->origin;
	const struct glimpse *after = &entry->after;

	return entry->change == RECORD_ADDED && origin && origin->is_listed &&
	       origin->change == RECORD_DELETED &&
	       ((origin->before.mode ^ after->mode) & S_IFMT) == 0 &&
	       (has_same_stamps(&origin->before, after) ||
		(origin->before.inode == after->inode && origin->before.born_ns == after->born_ns));
}

static void share_credit(struct touched_path *entry, const struct touched_path *with)
{
	for (size_t i = 0; i < with->commands.count; i++)
		command_ids_add(&entry->commands, command_ids_items(&with->commands)[i]);
	entry->by_itself |= with->by_itself;
}

/* Its folders need no mention if they came or went with it, and one that moved names its mover. */
static void consult_folders(const struct touched *touched, struct touched_path *entry)
{
	for (const char *slash = entry->path; (slash = strchr(slash + 1, '/'));) {
		struct touched_path *folder =
			find(touched, entry->path, (size_t)(slash - entry->path));

		if (!folder)
			continue;
		if (folder->change != RECORD_MODIFIED &&
		    S_ISDIR(folder->before.mode | folder->after.mode))
			folder->is_listed = false;
		if (folder->is_moved)
			share_credit(entry, folder);
	}
}

static bool may_have_changed_linked(const struct touched_path *entry)
{
	const struct touched_path *linked = entry->linked;

	return entry->is_written ||
	       (linked->change == RECORD_MODIFIED && linked->before.mode != linked->after.mode);
}

static int compare_paths(const struct touched_path *a, const struct touched_path *b)
{
	return strcmp(a->path, b->path);
}

void touched_compare(struct touched *touched)
{
	VEC(struct touched_path *) unlocked = { 0 };

	/* A folder comes before what is in it. */
	HASH_SORT(touched->paths, compare_paths);
	TOUCHED_EACH(entry, touched) {
		if (!look(touched->root, entry->path, &entry->after))
			continue;
		if (S_ISDIR(entry->after.mode) && (~entry->after.mode & (S_IRUSR | S_IXUSR)) &&
		    folder_unlock(touched->root, entry->path + 1))
			VEC_PUSH(&unlocked, entry);
		entry->is_listed = !is_unchanged(touched, entry);
		entry->change = !entry->before.mode  ? RECORD_ADDED
				: !entry->after.mode ? RECORD_DELETED
						     : RECORD_MODIFIED;
		if (entry->is_listed)
			consult_folders(touched, entry);
	}
	for (size_t i = unlocked.count; i-- > 0;)
		folder_chmod(touched->root, unlocked.items[i]->path + 1,
			     unlocked.items[i]->after.mode);
	free(unlocked.items);
	TOUCHED_EACH(entry, touched)
		if (entry->linked && may_have_changed_linked(entry))
			share_credit(entry->linked, entry);
	TOUCHED_EACH(entry, touched) {
		if (!entry->is_listed || !was_renamed(entry))
			continue;
		entry->change = RECORD_RENAMED;
		entry->origin->is_listed = false;
		share_credit(entry, entry->origin);
	}
}

static void touched_path_free(struct touched_path *entry)
{
	command_ids_clear(&entry->commands);
	free(entry);
}

void touched_clear(struct touched *touched)
{
	TABLE_CLEAR(touched->paths, touched_path_free);
}
