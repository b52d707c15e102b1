#include "supervisor/record/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* A pipe or a terminal under any other name may have been planted, to keep us waiting. */
static bool names_a_descriptor(const char *path)
{
	return strcmp(path, "/dev/stdin") == 0 || text_starts_with(path, "/dev/fd/") ||
	       text_starts_with(path, "/proc/self/fd/");
}

int lines_open(struct lines *lines, const char *path, struct error *err)
{
	bool handed = names_a_descriptor(path);
	struct stat file;

	if (!handed && stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return fail(err, EINVAL,
			    "'%s' is not a regular file; to read a record from a pipe, name "
			    "/dev/stdin",
			    path);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (handed ? 0 : O_NONBLOCK));

	if (fd < 0)
		return fail_errno(err, errno, "cannot open the record '%s'", path);
	*lines = (struct lines){ .fd = fd, .capacity = 1 << 16 };
	lines->buffer = must_alloc(malloc(lines->capacity));
	return 0;
}

void lines_close(struct lines *lines)
{
	if (!lines->buffer)
		return;
	close_slot(&lines->fd);
	free(TAKE(lines->buffer));
}

static ssize_t refill(struct lines *lines)
{
	if (lines->start > 0) {
		lines->end -= lines->start;
		memmove(lines->buffer, lines->buffer + lines->start, lines->end);
		lines->start = 0;
	}
	if (lines->end >= (size_t)LINE_LIMIT_MIB << 20)
		return -EFBIG;
	lines->buffer = vec_grow(lines->buffer, lines->end, &lines->capacity, 1);

	ssize_t got = TEMP_FAILURE_RETRY(
		read(lines->fd, lines->buffer + lines->end, lines->capacity - lines->end));

	if (got < 0)
		return -errno;
	lines->end += (size_t)got;
	return got;
}

int lines_next(struct lines *lines, struct line *ret)
{
	for (size_t searched = 0;;) {
		const char *text = lines->buffer + lines->start;
		size_t held = lines->end - lines->start;
		const char *newline = memchr(text + searched, '\n', held - searched);

		if (newline) {
			*ret = (struct line){ text, (size_t)(newline + 1 - text) };
			lines->start += ret->length;
			lines->number++;
			return 1;
		}
		searched = held;

		ssize_t got = refill(lines);

		if (got <= 0) {
			*ret = (struct line){ lines->buffer, held };
			return (int)got;
		}
	}
}

bool line_starts_with(const struct line *line, const char *prefix)
{
	size_t length = strlen(prefix);

	return line->length >= length && memcmp(line->text, prefix, length) == 0;
}

void line_skip_byte_order_mark(struct line *line)
{
	if (line_starts_with(line, "\xef\xbb\xbf"))
		*line = (struct line){ line->text + 3, line->length - 3 };
}
