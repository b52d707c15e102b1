/* Stored as one NUL-terminated record an entry: "MODE SIZE INODE MTIME CTIME COPY_INODE PATH". */
#include "supervisor/changes/baseline.h"

#include <inttypes.h>
#include <string.h>

static int take_folder(int top, const char *path, const struct strings *covered,
		       struct baseline *baseline)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	uid_t user = geteuid();
	gid_t group = getegid();
	int r = folder_read(top, path, &folder);

	if (path[0] && (r == -EACCES || r == -ENOENT || r == -ENAMETOOLONG))
		return 0;
	for (size_t i = 0; r == 0 && i < folder.count; i++) {
		const struct stat *status = &folder.items[i].status;
		mode_t mode = status->st_mode;
		bool is_covered = folder_among(covered, folder.items[i].path);

		if (!is_covered && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
			continue;

		const char *child =
			VEC_PUSH(baseline, { .path = TAKE(folder.items[i].path),
					     .mode = mode,
					     .size = (uint64_t)status->st_size,
					     .inode = status->st_ino,
					     .modified_ns = timespec_ns(status->st_mtim),
					     .changed_ns = timespec_ns(status->st_ctim),
					     .covered = is_covered })
				->path;

		if (!is_covered && (status->st_uid != user || status->st_gid != group))
			baseline->foreign = true;
		if (S_ISDIR(mode) && !is_covered)
			r = take_folder(top, child, covered, baseline);
	}
	return r;
}

int baseline_take(int top, const struct strings *covered, struct baseline *ret)
{
	return take_folder(top, "", covered, ret);
}

int baseline_save(const struct baseline *baseline, int dir_fd, const char *name)
{
	int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;

	AUTO_FCLOSE FILE *out = must_alloc(fdopen(fd, "w"));

	VEC_EACH(entry, baseline)
		if (entry->mode)
			fprintf(out,
				"%o %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %" PRIu64
				" %s%c",
				entry->mode, entry->size, entry->inode, entry->modified_ns,
				entry->changed_ns, entry->copy_inode, entry->path, '\0');
	return fflush(out) != 0 || ferror(out) ? -(errno ?: EIO) : 0;
}

static bool parse_entry(char *text, struct baseline_entry *entry)
{
	entry->mode = (mode_t)strtoul(text, &text, 8);
	entry->size = strtoull(text, &text, 10);
	entry->inode = strtoull(text, &text, 10);
	entry->modified_ns = strtoll(text, &text, 10);
	entry->changed_ns = strtoll(text, &text, 10);
	entry->copy_inode = strtoull(text, &text, 10);
	if (!entry->mode || text[0] != ' ' || !text[1])
		return false;
	entry->path = xstrdup(text + 1);
	return true;
}

int baseline_load(int dir_fd, const char *name, struct baseline *ret)
{
	int fd = openat(dir_fd, name, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;

	AUTO_FCLOSE FILE *in = must_alloc(fdopen(fd, "r"));
	AUTO_FREE char *text = NULL;
	size_t room = 0;

	for (ssize_t length; (length = getdelim(&text, &room, '\0', in)) > 0;) {
		struct baseline_entry entry = { 0 };

		if (text[length - 1] || !parse_entry(text, &entry))
			return -EBADMSG;
		VEC_PUSH(ret, entry);
	}
	return ferror(in) ? -EIO : 0;
}

bool baseline_matches(const struct baseline_entry *entry, const struct stat *status)
{
	if (entry->mode != status->st_mode)
		return false;
	/* A folder's times follow its contents, which are judged one by one. */
	return S_ISDIR(entry->mode) ||
	       (entry->size == (uint64_t)status->st_size && entry->inode == status->st_ino &&
		entry->modified_ns == timespec_ns(status->st_mtim) &&
		entry->changed_ns == timespec_ns(status->st_ctim));
}

void baseline_clear(struct baseline *baseline)
{
	VEC_EACH(entry, baseline)
		free(entry->path);
	free(baseline->items);
	*baseline = (struct baseline){ 0 };
}
