#include "policy/host/glob.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"

#define BIT(index) (UINT64_C(1) << (index))

const char *glob_find_wildcard(const char *path)
{
	const char *at = strpbrk(path, "*?[");

	while (at && at > path && at[-1] != '/')
		at--;
	return at;
}

struct glob glob_compile(const char *pattern)
{
	struct glob glob = { 0 };
	AUTO_FREE char *copy = xstrdup(pattern);
	char *rest = copy;

	/* Cutting a pattern short makes it match a whole folder, which errs on the safe side. */
	for (const char *part; (part = strsep(&rest, "/")) && glob.parts.count < GLOB_PART_LIMIT;) {
		bool deep = strcmp(part, "**") == 0;

		if (!part[0] || (deep && !rest))
			continue;
		glob.deep |= deep ? BIT(glob.parts.count) : 0;
		glob.wild |= glob_find_wildcard(part) ? BIT(glob.parts.count) : 0;
		strings_add(&glob.parts, part);
	}
	return glob;
}

void glob_clear(struct glob *glob)
{
	strings_clear(&glob->parts);
}

/* A state has bit N set if the next name may match part N; the bit after the last accepts. */
static uint64_t skip_deep(const struct glob *glob, uint64_t state)
{
	for (uint64_t more; (more = (state & glob->deep) << 1 & ~state);)
		state |= more;
	return state;
}

static uint64_t accepting(const struct glob *glob)
{
	return BIT(glob->parts.count);
}

/* ** does not go through links, which is what keeps a walk finite. */
static uint64_t step(const struct glob *glob, uint64_t state, const char *name, bool link)
{
	uint64_t next = link ? 0 : state & glob->deep;

	for (state &= ~glob->deep & ~accepting(glob); state; state &= state - 1) {
		int index = __builtin_ctzll(state);
		const char *part = glob->parts.items[index];

		if (strcmp(part, name) == 0 ||
		    (glob->wild & BIT(index) && fnmatch(part, name, 0) == 0))
			next |= BIT(index + 1);
	}
	return skip_deep(glob, next);
}

ssize_t glob_match(const struct glob *glob, const char *path)
{
	uint64_t state = skip_deep(glob, 1);
	ssize_t longest = state & accepting(glob) ? 0 : -1;
	uint64_t literal = (accepting(glob) - 1) & ~glob->wild;
	char name[NAME_MAX + 1];

	/* This runs for every access, and one search rules most paths out. */
	if (literal && !strstr(path, glob->parts.items[__builtin_ctzll(literal)]))
		return -1;
	for (const char *at = path; *at && state & ~accepting(glob);) {
		const char *end = strchrnul(at, '/');

		if (end - at > NAME_MAX)
			break;
		*(char *)mempcpy(name, at, (size_t)(end - at)) = '\0';
		state = step(glob, state, name, false);
		if (state & accepting(glob))
			longest = end - path;
		at = end + (*end == '/');
	}
	return longest;
}

bool glob_passes(const struct glob *glob, const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	uint64_t state = skip_deep(glob, 1), named = 0;
	char *rest = copy;

	for (const char *name; state && (name = strsep(&rest, "/"));) {
		named = step(glob, state & ~glob->wild, name, true);
		state = step(glob, state, name, false);
	}
	return !rest && named & ~accepting(glob);
}

struct cursor {
	struct glob_search *search;
	uint64_t state;
};

struct cursors {
	struct cursor *items;
	size_t count, capacity;
};

struct walk {
	struct glob_search *searches;
	size_t count;
};

/* The searches are sorted by base. */
static struct glob_search *first_from(const struct walk *walk, const char *path)
{
	size_t low = 0, high = walk->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(walk->searches[middle].base, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return walk->searches + low;
}

static void start_searches(const struct walk *walk, const char *path, struct cursors *cursors)
{
	for (struct glob_search *search = first_from(walk, path);
	     search < walk->searches + walk->count && strcmp(search->base, path) == 0; search++) {
		if (search->started)
			continue;
		search->started = true;
		if (search->glob.parts.count)
			VEC_PUSH(cursors, { search, skip_deep(&search->glob, 1) });
		else
			strings_add(&search->matches, path);
	}
}

/* Whether the sandbox could get in after all: with a known name, or by changing the mode. */
static bool could_enter(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       (status.st_uid == geteuid() || access(path, X_OK) == 0);
}

static void walk_folder(const struct walk *walk, const char *path, struct cursors *cursors);

static void walk_entry(const struct walk *walk, const char *folder, const char *name,
		       unsigned char type, const struct cursors *cursors)
{
	struct cursors deeper = { 0 };

	VEC_EACH(cursor, cursors) {
		const struct glob *glob = &cursor->search->glob;
		uint64_t state = step(glob, cursor->state, name, type == DT_LNK);

		if (state & accepting(glob))
			strings_addf(&cursor->search->matches, "%s/%s", folder[1] ? folder : "",
				     name);
		if (state & ~accepting(glob) && (type == DT_DIR || type == DT_LNK))
			VEC_PUSH(&deeper, { cursor->search, state });
	}
	if (deeper.count) {
		AUTO_FREE char *path = path_join(folder, name);

		walk_folder(walk, path, &deeper);
	}
	free(deeper.items);
}

/* Where only one name can match, a look for it saves listing the folder. */
static bool walk_literal(const struct walk *walk, const char *path, const struct cursors *cursors)
{
	if (cursors->count != 1)
		return false;

	const struct glob *glob = &cursors->items[0].search->glob;
	uint64_t state = cursors->items[0].state & ~accepting(glob);

	if (state & glob->wild || __builtin_popcountll(state) != 1)
		return false;

	const char *name = glob->parts.items[__builtin_ctzll(state)];
	AUTO_FREE char *entry = path_join(path, name);
	struct stat status;

	if (!name[strspn(name, ".")] || lstat(entry, &status) < 0)
		return name[strspn(name, ".")] && errno == ENOENT;
	walk_entry(walk, path, name, IFTODT(status.st_mode), cursors);
	return true;
}

static void walk_folder(const struct walk *walk, const char *path, struct cursors *cursors)
{
	/* Leaves room for a name, and for the prefix that bubblewrap puts before a mount point. */
	bool too_deep = strlen(path) > PATH_MAX - 3 * NAME_MAX;

	start_searches(walk, path, cursors);
	if (strcmp(path, "/proc") == 0 || strcmp(path, "/sys") == 0 ||
	    (!too_deep && walk_literal(walk, path, cursors)))
		return;

	AUTO_CLOSEDIR DIR *dir = too_deep || access(path, X_OK) < 0 ? NULL : opendir(path);

	if (!dir && could_enter(path))
		VEC_EACH(cursor, cursors)
			strings_add(&cursor->search->unreadable, path);
	for (const struct dirent *entry; dir && (entry = folder_next(dir));)
		walk_entry(walk, path, entry->d_name, entry->d_type, cursors);
}

static int by_base(const void *a, const void *b)
{
	return strcmp(((const struct glob_search *)a)->base, ((const struct glob_search *)b)->base);
}

void glob_walk(struct glob_search *searches, size_t count)
{
	struct walk walk = { searches, count };

	if (count)
		qsort(searches, count, sizeof(*searches), by_base);
	for (size_t i = 0; i < count; i++) {
		struct cursors cursors = { 0 };

		if (!searches[i].started)
			walk_folder(&walk, searches[i].base, &cursors);
		free(cursors.items);
	}
}

void glob_search_clear(struct glob_search *search)
{
	glob_clear(&search->glob);
	free(search->base);
	strings_clear(&search->matches);
	strings_clear(&search->unreadable);
}
