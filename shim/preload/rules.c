#include "shim/preload/rules.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/preload/shim.h"

struct table {
	ino_t inode;
	size_t size;
	char bytes[]; /* and after them, zeros enough to end any row */
};

static const struct table *_Atomic loaded;

/* A private copy: a mapping of the file itself would raise SIGBUS once that was cut short. */
static const struct table *load(void)
{
	static const struct table empty;
	long fd;

	do
		fd = raw_call(SYS_openat, AT_FDCWD, (long)HINTS_FILE,
			      O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0, 0, LANE_MARK);
	while (fd == -EINTR);
	if (fd < 0)
		return &empty;

	long size = raw_call(SYS_lseek, fd, 0, SEEK_END, 0, 0, 0), address = -1;

	if (size > 0 && size <= HINTS_SIZE_LIMIT)
		address = raw_call(SYS_mmap, 0, (long)sizeof(struct table) + size + HINT_FIELDS,
				   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	struct table *table = address > 0 ? (struct table *)address : NULL;

	struct stat status = { 0 };

	raw_call(SYS_fstat, fd, (long)&status, 0, 0, 0, 0);
	if (table)
		table->inode = status.st_ino;
	if (table && raw_call(SYS_pread64, fd, (long)table->bytes, size, 0, 0, 0) == size)
		table->size = (size_t)size;
	raw_call(SYS_close, fd, 0, 0, 0, 0, 0);
	return table ?: &empty;
}

/* The old one stays mapped, since another thread may be reading it. */
bool rules_refresh(void)
{
	const struct table *table = loaded;
	struct stat status = { 0 };

	if (!table || !table->inode ||
	    raw_call(SYS_newfstatat, AT_FDCWD, (long)HINTS_FILE, (long)&status, AT_SYMLINK_NOFOLLOW,
		     0, LANE_MARK) < 0 ||
	    status.st_ino == table->inode)
		return false;
	loaded = load();
	return true;
}

bool rules_next(struct rule_row *row)
{
	const struct table *table = row->table ?: loaded;

	if (!table) {
		const struct table *none = NULL;

		atomic_compare_exchange_strong(&loaded, &none, load());
		table = loaded;
	}

	const char *at = row->next ?: table->bytes;

	if (at >= table->bytes + table->size)
		return false;
	row->kind = (unsigned char)*at;
	for (int i = 0; i < HINT_FIELDS; i++, at += strlen(at) + 1)
		row->field[i] = at;
	row->next = at;
	row->table = table;
	return true;
}

static bool ends_name(char byte)
{
	return byte == '\0' || byte == '/';
}

/* Whether the start of pattern, which is not a star, matches a byte. Returns what follows. */
static const char *match_byte(const char *pattern, char byte)
{
	const char *end = *pattern == '[' ? pattern + strcspn(pattern, "]/") : pattern;

	if (*pattern != '[' || *end != ']')
		return *pattern == '?' || *pattern == byte ? pattern + 1 : NULL;

	bool negated = pattern[1] == '!' || pattern[1] == '^', found = false;

	for (const char *at = pattern + 1 + negated; at < end; at++) {
		const char *low = at;

		at += at[1] == '-' && at + 2 < end ? 2 : 0;
		found |= byte >= *low && byte <= *at;
	}
	return found != negated ? end + 1 : NULL;
}

/* One component. libc's fnmatch may allocate. Only the last star is ever tried again. */
static bool match_component(const char *pattern, const char *name)
{
	const char *star = NULL, *resume = name;

	while (!ends_name(*name) || !ends_name(*pattern)) {
		const char *next =
			ends_name(*name) || ends_name(*pattern) ? NULL : match_byte(pattern, *name);

		if (*pattern == '*') {
			star = ++pattern;
			resume = name;
		} else if (next) {
			pattern = next;
			name++;
		} else if (star && !ends_name(*resume)) {
			pattern = star;
			name = ++resume;
		} else {
			return false;
		}
	}
	return true;
}

static const char *next_component(const char *text)
{
	text += strcspn(text, "/");
	return text + (*text == '/');
}

size_t rules_match_path(const struct rule_row *row, const char *path)
{
	const char *base = row->field[HINT_BASE], *pattern = row->field[HINT_PATTERN];
	size_t length = strlen(base);

	if (!length || strncmp(path, base, length) != 0 || (length > 1 && !ends_name(path[length])))
		return 0;

	const char *at = path + length + (path[length] == '/'), *deep = NULL, *resume = at;

	/* As for the judge, the longest match counts. */
	for (size_t longest = 0;;) {
		if (!*pattern)
			longest = length;
		if (pattern[0] == '*' && pattern[1] == '*' && ends_name(pattern[2])) {
			deep = pattern = next_component(pattern);
			resume = at;
		} else if (*at && *pattern && match_component(pattern, at)) {
			length = (size_t)(at - path) + strcspn(at, "/");
			pattern = next_component(pattern);
			at = next_component(at);
		} else if (deep && *resume) {
			pattern = deep;
			at = resume = next_component(resume);
		} else {
			return longest;
		}
	}
}

bool rules_match_name(const char *pattern, const char *name)
{
	return match_component(pattern, name);
}
