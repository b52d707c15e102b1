#include "policy/tighten/path_set.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/path.h"

static int rank(char byte)
{
	return byte == '/' ? 1 : byte ? (unsigned char)byte + 1 : 0;
}

static int compare_paths(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return rank(*a) - rank(*b);
}

static int compare_items(const void *a, const void *b)
{
	return compare_paths(*(char *const *)a, *(char *const *)b);
}

void path_set_sort(struct strings *set)
{
	size_t kept = 1;

	if (set->count == 0)
		return;
	qsort(set->items, set->count, sizeof(char *), compare_items);
	for (size_t i = 1; i < set->count; i++) {
		if (strcmp(set->items[i], set->items[kept - 1]) == 0)
			free(set->items[i]);
		else
			set->items[kept++] = set->items[i];
	}
	set->count = kept;
	set->items[kept] = NULL;
}

/* How many members sort no later than path. */
static size_t count_up_to(const struct strings *set, const char *path)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_paths(set->items[middle], path) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const char *find(const struct strings *set, const char *path)
{
	size_t count = count_up_to(set, path);

	return count && strcmp(set->items[count - 1], path) == 0 ? set->items[count - 1] : NULL;
}

bool path_set_has(const struct strings *set, const char *path)
{
	return find(set, path) != NULL;
}

bool path_set_has_below(const struct strings *set, const char *folder)
{
	size_t next = count_up_to(set, folder);

	return next < set->count && path_within(set->items[next], folder);
}

const char *path_set_holder(const struct strings *set, const char *path)
{
	const char *holder = find(set, "/");

	for (const char *end = path; !holder && *end;) {
		end = strchrnul(end + 1, '/');

		AUTO_FREE char *above = xstrndup(path, (size_t)(end - path));

		holder = find(set, above);
	}
	return holder;
}

static bool add_others(const struct strings *set, const char *folder, struct strings *others)
{
	AUTO(strings_clear) struct strings entries = { 0 };
	DIR *dir = opendir(folder);

	if (!dir)
		return false;
	for (const struct dirent *entry; (entry = folder_next(dir));)
		strings_addf(&entries, "%s/%s", folder[1] ? folder : "", entry->d_name);
	closedir(dir);

	VEC_EACH(path, &entries) {
		struct stat file;
		bool is_folder = lstat(*path, &file) == 0 && S_ISDIR(file.st_mode);

		if (is_folder && path_set_has_below(set, *path))
			add_others(set, *path, others);
		else if (is_folder || !path_set_has(set, *path))
			strings_addf(others, "%s%s", *path, is_folder ? "/" : "");
	}
	return true;
}

bool path_set_find_others(const struct strings *set, const char *folder, struct strings *others)
{
	bool listed = add_others(set, folder, others);

	path_set_sort(others);
	return listed;
}
