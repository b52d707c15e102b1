/* Trusts the kernel's format, but not the names in it, which the sandbox chose. */
#include "supervisor/resolve/mounts.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

/* Checking which mounts cover which is quadratic. */
#define MOST_MOUNTS 2048

static char *unescape(const char *field)
{
	char *text = xstrdup(field), *end = text;

	while (*field) {
		if (field[0] == '\\' && strspn(field + 1, "01234567") >= 3) {
			*end++ = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 |
					(field[3] - '0'));
			field += 4;
		} else {
			*end++ = *field++;
		}
	}
	*end = '\0';
	return text;
}

static void parse_line(struct mount_table *table, char *line)
{
	char *fields[6], *minor;

	ARRAY_EACH(field, fields)
		if (!(*field = strsep(&line, " ")))
			return;

	unsigned major = (unsigned)strtoul(fields[2], &minor, 10);

	if (*minor != ':' || fields[4][0] != '/')
		return;
	VEC_PUSH(&table->entries, { .id = (int)strtol(fields[0], NULL, 10),
				    .parent = (int)strtol(fields[1], NULL, 10),
				    .major = major,
				    .minor = (unsigned)strtoul(minor + 1, NULL, 10),
				    .root = unescape(fields[3]),
				    .point = unescape(fields[4]),
				    .read_only = text_starts_with(fields[5], "ro") });
}

static const struct mount_entry *parent_of(const struct mount_table *table,
					   const struct mount_entry *child)
{
	VEC_EACH(entry, &table->entries)
		if (entry->id == child->parent && entry != child)
			return entry;
	return NULL;
}

/* A lookup never reaches a mount if another sits on top of it, or if one of its parent's other
 * mounts lies on the way to it, or if the same is true of an ancestor. */
static bool is_covered(const struct mount_table *table, const struct mount_entry *mount)
{
	VEC_EACH(other, &table->entries)
		if (other->parent == mount->id && other != mount &&
		    strcmp(other->point, mount->point) == 0)
			return true;
	for (size_t depth = 0; mount && depth < table->entries.count; depth++) {
		VEC_EACH(other, &table->entries) {
			const char *rest =
				other->parent == mount->parent && other->id != other->parent
					? path_below(mount->point, other->point)
					: NULL;

			if (rest && *rest)
				return true;
		}
		mount = parent_of(table, mount);
	}
	return false;
}

static size_t common_ending(const char *one, const char *other)
{
	size_t first = strlen(one), second = strlen(other), common = 0;

	while (common < first && common < second &&
	       one[first - common - 1] == other[second - common - 1])
		common++;
	return common;
}

/* A file can have several names outside: every mask is /dev/full. The likeliest is the one that
 * ends as the inner name does. A name that another mount covers is no name for it at all. */
static char *outer_name(const struct mount_table *outer, const struct mount_entry *inner)
{
	char *best = NULL;

	VEC_EACH(entry, &outer->entries) {
		const char *rest = entry->major == inner->major && entry->minor == inner->minor
					   ? path_below(inner->root, entry->root)
					   : NULL;
		AUTO_FREE char *name = rest ? path_join(entry->point, rest) : NULL;

		if (!name || mount_table_find(outer, name, strlen(name)) != entry)
			continue;
		if (!best ||
		    common_ending(name, inner->point) > common_ending(best, inner->point)) {
			free(best);
			best = TAKE(name);
		}
	}
	return best;
}

static int longest_first(const void *one, const void *other)
{
	const struct mount_entry *first = one, *second = other;

	return (int)strlen(second->point) - (int)strlen(first->point);
}

void mount_table_parse(struct mount_table *table, char *mountinfo, const struct mount_table *outer)
{
	struct mount_table all = { 0 };

	mount_table_clear(table);
	for (char *line; (line = strsep(&mountinfo, "\n")) && all.entries.count < MOST_MOUNTS;)
		parse_line(&all, line);
	VEC_EACH(entry, &all.entries) {
		if (is_covered(&all, entry))
			continue;

		struct mount_entry *kept = VEC_PUSH(&table->entries, *entry);

		kept->root = xstrdup(entry->root);
		kept->point = xstrdup(entry->point);
		kept->outer = outer ? outer_name(outer, entry) : NULL;
	}
	mount_table_clear(&all);
	if (table->entries.count)
		qsort(table->entries.items, table->entries.count, sizeof(struct mount_entry),
		      longest_first);
}

const struct mount_entry *mount_table_find(const struct mount_table *table, const char *path,
					   size_t length)
{
	VEC_EACH(entry, &table->entries) {
		size_t size = entry->point[1] ? strlen(entry->point) : 0;

		if (size <= length && memcmp(path, entry->point, size) == 0 &&
		    (size == length || path[size] == '/'))
			return entry;
	}
	return NULL;
}

void mount_table_clear(struct mount_table *table)
{
	VEC_EACH(entry, &table->entries) {
		free(entry->root);
		free(entry->point);
		free(entry->outer);
	}
	free(table->entries.items);
	*table = (struct mount_table){ 0 };
}
