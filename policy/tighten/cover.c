/* Every line of policy has a price, and so has every unused file that a grant exposes. For a given
 * price of a line, one pass over the tree of needs finds the cheapest cover; the price doubles
 * until the cover is short enough. A job that runs under the result gets the same result again,
 * as the cheapest cover at any price lies within the cover at a higher one. */
#include "policy/tighten/cover.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/plan/access.h"
#include "policy/tighten/path_set.h"

#define PRICE_OF_FILE ((uint64_t)1 << 16)
#define PRICE_OF_FOLDER (16 * PRICE_OF_FILE)
#define PRICE_OF_UNLISTED (64 * PRICE_OF_FILE)
#define HIGHEST_LINE_PRICE (PRICE_OF_FILE << 20)

/* How much of an unused folder is looked at. Beyond that it is simply large. */
#define SURVEY_ENTRIES 256
#define SURVEY_DEPTH 8

struct node {
	char *path;
	VEC(struct node) children; /* none for a need */
	uint64_t exposure;	   /* the price of what is beneath it and not needed */
	bool grantable, chosen;
};

bool cover_is_crossroads(const char *folder, const char *home)
{
	static const char *const on_host[] = {
		"/etc", "/home", "/media", "/mnt", "/opt",	 "/root",    "/run",	 "/srv",
		"/sys", "/tmp",	 "/usr",   "/var", "/var/cache", "/var/lib", "/var/log", "/var/tmp",
	};
	static const char *const in_home[] = {
		".cache",	".config", ".local",	".local/share",
		".local/state", "Desktop", "Documents", "Downloads",
	};

	return path_within(home, folder) || name_index(on_host, ARRAY_SIZE(on_host), folder) >= 0 ||
	       name_index(in_home, ARRAY_SIZE(in_home), path_below(folder, home)) >= 0;
}

bool cover_may_grant(const struct area *area, const char *folder, const char *home)
{
	if (!path_within(folder, area->root) || path_within(home, folder))
		return false;
	return !cover_is_crossroads(folder, home) ||
	       (area->named && strcmp(folder, area->root) == 0);
}

static DIR *open_below(DIR *parent, const char *name)
{
	AUTO_CLOSE int fd =
		openat(dirfd(parent), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? NULL : fdopendir(take_fd(&fd));
}

static void count_entries(DIR *dir, unsigned depth, size_t *count)
{
	for (const struct dirent *entry; *count < SURVEY_ENTRIES && (entry = folder_next(dir));) {
		AUTO_CLOSEDIR DIR *below = depth < SURVEY_DEPTH && entry->d_type != DT_REG
						   ? open_below(dir, entry->d_name)
						   : NULL;

		++*count;
		if (below)
			count_entries(below, depth + 1, count);
	}
}

/* The price of the entries of one folder that no need lies in. */
static uint64_t price_entries(const char *folder, const struct strings *needs)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);
	uint64_t price = 0;

	if (!dir)
		return PRICE_OF_UNLISTED;
	for (const struct dirent *entry; (entry = folder_next(dir));) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (path_set_has(needs, path) || path_set_has_below(needs, path))
			continue;

		AUTO_CLOSEDIR DIR *below = open_below(dir, entry->d_name);
		size_t count = 0;

		if (below)
			count_entries(below, 1, &count);
		price += below ? PRICE_OF_FOLDER + count * PRICE_OF_FILE : PRICE_OF_FILE;
	}
	return price;
}

/* Builds the node of a path, which it takes, from the needs at *next that lie within it. */
static struct node build(char *path, const struct area *area, const char *home, size_t *next)
{
	const struct strings *needs = &area->needs;
	struct node node = { .path = path };
	bool needed = strcmp(needs->items[*next], path) == 0;

	for (const char *rest;
	     *next < needs->count && (rest = path_below(needs->items[*next], path));) {
		const char *need = needs->items[*next];

		if (needed) {
			++*next;
			continue;
		}

		char *child = xstrndup(need, (size_t)(strchrnul(rest, '/') - need));

		node.exposure += VEC_PUSH(&node.children, build(child, area, home, next))->exposure;
	}
	node.grantable = needed || cover_may_grant(area, path, home);
	if (node.grantable && !needed)
		node.exposure += price_entries(path, needs);
	else if (!needed)
		node.exposure += HIGHEST_LINE_PRICE;
	return node;
}

/* Returns the price of the cheapest cover, and adds its length to *lines. */
static uint64_t choose(struct node *node, uint64_t line_price, size_t *lines)
{
	uint64_t apart = 0, whole = line_price + node->exposure;
	size_t lines_apart = 0;

	VEC_EACH(child, &node->children)
		apart += choose(child, line_price, &lines_apart);
	node->chosen = node->children.count == 0 || (node->grantable && whole < apart);
	*lines += node->chosen ? 1 : lines_apart;
	return node->chosen ? whole : apart;
}

/* Adds the chosen paths to grants, unless that is NULL, and frees the tree. */
static void harvest(struct node *node, struct strings *grants)
{
	if (grants && node->chosen)
		strings_add(grants, node->path);
	VEC_EACH(child, &node->children)
		harvest(child, node->chosen ? NULL : grants);
	free(node->children.items);
	free(node->path);
}

void cover_choose(struct area *areas, size_t count, bool write, const char *home, size_t budget)
{
	AUTO_FREE struct node *roots = xcalloc(count, sizeof(*roots));

	for (size_t i = 0; i < count; i++) {
		size_t next = 0;

		if (areas[i].write != write || areas[i].needs.count == 0)
			continue;
		path_set_sort(&areas[i].needs);
		roots[i] = build(xstrdup(areas[i].root), &areas[i], home, &next);
	}
	for (uint64_t price = 1; price <= HIGHEST_LINE_PRICE; price *= 2) {
		size_t lines = 0;

		for (size_t i = 0; i < count; i++)
			if (roots[i].path)
				choose(&roots[i], price, &lines);
		if (lines <= budget)
			break;
	}
	for (size_t i = 0; i < count; i++)
		harvest(&roots[i], &areas[i].grants);
}
