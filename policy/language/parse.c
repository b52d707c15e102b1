#include "policy/language/parse.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/words.h"

#define BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* A file that is missing has no rules. One whose link leads nowhere has rules that we lack. */
static int refuse_dangling_link(const char *path, struct error *err)
{
	AUTO_FREE char *parent = path_parent(path);
	char target[PATH_MAX] = "";

	if (access(path, F_OK) == 0 || strlen(parent) >= strlen(path))
		return 0;
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return refuse_dangling_link(parent, err);
	return fail(err, EINVAL,
		    "%s is a link to %s, which does not exist; repair the link or remove it", path,
		    target);
}

int parse_read_file(const char *path, const char *name, bool untrusted, char **ret,
		    struct error *err)
{
	AUTO_FREE char *text = NULL;
	struct stat status;
	size_t size;

	if (untrusted && lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fail(err, EINVAL, "%s is %s; put a regular file in its place", name,
			    S_ISLNK(status.st_mode)   ? "a symbolic link"
			    : S_ISDIR(status.st_mode) ? "a folder"
						      : "a pipe, socket or device");

	/* A FIFO without a writer must not hang the open, but `--policy <(...)` must be awaited. */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK |
					       (untrusted ? O_NOFOLLOW : 0));

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return refuse_dangling_link(path, err) ?: -ENOENT;
	if (fd < 0 || (!untrusted && fcntl(fd, F_SETFL, 0) < 0))
		return fail_errno(err, errno, "cannot open %s", name);

	int r = file_read_fd(fd, POLICY_FILE_LIMIT, &text, &size);

	if (r == -EFBIG)
		return fail(err, EFBIG, "%s is larger than 1 MiB; is it the right file?", name);
	if (r < 0)
		return fail_errno(err, -r, "cannot read %s", name);
	if (strlen(text) != size)
		return fail(err, EINVAL,
			    "%s holds NUL bytes, as UTF-16 does; save it as UTF-8 text", name);
	*ret = text_starts_with(text, BOM) ? xstrdup(text + strlen(BOM)) : TAKE(text);
	return 0;
}

char *parse_next_line(char **rest)
{
	char *end = *rest ? strpbrk(*rest, "\r\n") : NULL;
	bool pair = end && end[0] == '\r' && end[1] == '\n';
	char *line = strsep(rest, "\r\n");

	if (pair)
		++*rest;
	return line;
}

static int reject_directive(const char *source, const char *name, struct error *err)
{
	struct suggestion nearest = { .typo = name };

	if (name[0] == '(' || name[0] == ';')
		return fail(err, EINVAL,
			    "%s: this looks like a sandbox-exec rule; end the file's name in .sb",
			    source);
	if (strstr(name, NO_BREAK_SPACE))
		return fail(err, EINVAL,
			    "%s: this line has a no-break space, as text from a web page can; type "
			    "an ordinary one",
			    source);
	ARRAY_EACH(row, directives)
		suggestion_offer(&nearest, row->name);
	if (nearest.word)
		return fail(err, EINVAL, "%s: unknown directive '%s'; did you mean '%s'?", source,
			    name, nearest.word);
	return fail(err, EINVAL, "%s: unknown directive '%.60s'; 'man limen-policy' lists them",
		    source, name);
}

/* A command keeps its quotes here, because the same words can also come from an option. */
static int read_operand(const struct reader *reader, enum directive_id id, const char *text,
			char **operand, size_t *length, struct error *err)
{
	if (id != D_COMMAND && id != D_SECRET_FROM)
		return words_operand(text, reader->home, operand, length, err);

	AUTO(strings_clear) struct strings words = { 0 };
	int r = words_split(text, reader->home, &words, length, err);

	*operand = xstrndup(text, *length);
	return r;
}

static int parse_line(const struct reader *reader, unsigned number, const char *line,
		      struct statements *list, struct error *err)
{
	size_t length = strcspn(line, " \t=");
	AUTO_FREE char *name = xstrndup(line, length);
	AUTO_FREE char *source = reader_source(reader, number);
	enum directive_id id = directive_find(name);
	const char *rest = line + length + strspn(line + length, " \t");

	if (id == D_NONE)
		return reject_directive(source, name, err);
	if (*rest == '=')
		rest += 1 + strspn(rest + 1, " \t");
	if (*rest == '#' && rest[-1] != '=')
		rest = "";

	AUTO_FREE char *operand = NULL;
	struct error cause;

	cause.text[0] = '\0';

	int r = read_operand(reader, id, rest, &operand, &length, &cause);

	/* A shipped module says `ro $CARGO_HOME` for those who have one. */
	if (r == -ENOENT && reader->origin == ORIGIN_SHIPPED_MODULE)
		return 0;
	if (r < 0)
		return fail(err, EINVAL, "%s: %s", source, cause.text);

	AUTO_FREE char *written = xstrndup(rest, length);

	return statements_add(list, reader, number, id, operand, written, err);
}

int parse_policy(const struct reader *reader, const char *text, struct statements *list,
		 struct error *err)
{
	enum {
		MOST_ERRORS = 200
	}; /* more than a message can hold */
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	unsigned number = 0, errors = 0;

	for (const char *line; errors < MOST_ERRORS && (line = parse_next_line(&rest));) {
		number++;
		line += strspn(line, " \t");
		if (!line[0] || line[0] == '#')
			continue;

		int r = parse_line(reader, number, line, list, err);

		if (r == -E2BIG)
			return r;
		errors += r < 0;
	}
	return errors ? -EINVAL : 0;
}
