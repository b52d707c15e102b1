#include "supervisor/changes/journal.h"

#include <string.h>

#include "common/base/file.h"

int journal_read(const struct pending *pending, const char *name, json_t **ret)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	int r = file_read_at(pending->lock, name, SIZE_MAX / 2, &text, &size);

	if (r < 0 && r != -ENOENT)
		return r;
	*ret = must_alloc(json_object());
	/* The last one counts only if it is whole. */
	for (size_t at = 0; at < size && at + strlen(text + at) < size; at += strlen(text + at) + 1)
		json_object_set_new_nocheck(*ret, text + at, json_true());
	return 0;
}

/* An entry that was cut short must not run into the next, nor pass for a shorter path. */
static int drop_torn_entry(int fd)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	int r = file_read_fd(fd, SIZE_MAX / 2, &text, &size);

	if (r < 0 || !size || !text[size - 1])
		return r;
	while (size && text[size - 1])
		size--;
	return ftruncate(fd, (off_t)size) < 0 ? -errno : 0;
}

int journal_add(const struct pending *pending, const char *name, const struct strings *entries)
{
	size_t size = 0;

	VEC_EACH(entry, entries)
		size += strlen(*entry) + 1;
	if (!size)
		return 0;

	AUTO_FREE char *text = xcalloc(size, 1);
	char *end = text;

	VEC_EACH(entry, entries)
		end = stpcpy(end, *entry) + 1;

	AUTO_CLOSE int fd =
		openat(pending->lock, name, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : drop_torn_entry(fd) ?: file_write_fd(fd, text, size);
}

int journal_remove(const struct pending *pending, const char *name)
{
	return unlinkat(pending->lock, name, 0) < 0 && errno != ENOENT ? -errno : 0;
}
