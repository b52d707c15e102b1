#include "policy/host/survey.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"

enum {
	LISTED_AFTER = 10, /* misses, which cost about as much as a listing */
	MOST_LISTED_BYTES = 16384,
	FILTER_WORDS = 32,
	ANY_NAME = -1,
};

/* Some file systems ignore case, and in more than ASCII only they know how. */
static int bit_of(const char *name)
{
	unsigned hash = 0;

	for (; *name; name++) {
		if (!isascii(*name))
			return ANY_NAME;
		hash = hash * 31 + (unsigned)(*name | ' ');
	}
	return (int)(hash % (FILTER_WORDS * 64));
}

/* Folders of others may be automounted, and /proc, which has no size, lists less than it has. */
static uint64_t *list(const char *path, const struct stat *status)
{
	if (status->st_uid != geteuid() || !status->st_size || status->st_size > MOST_LISTED_BYTES)
		return NULL;

	/* By way of "." a folder that can be listed but not entered fails, as its names do. */
	AUTO_FREE char *inside = path_join(path, ".");
	AUTO_CLOSEDIR DIR *dir = opendir(inside);
	AUTO_FREE uint64_t *names = xcalloc(FILTER_WORDS, sizeof(*names));

	if (!dir)
		return NULL;
	errno = 0;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		int bit = bit_of(entry->d_name);

		if (bit == ANY_NAME)
			return NULL;
		names[bit / 64] |= UINT64_C(1) << bit % 64;
	}
	return errno ? NULL : TAKE(names);
}

static bool may_have(const struct surveyed *folder, const char *name)
{
	int bit = folder->names && strlen(name) <= NAME_MAX ? bit_of(name) : ANY_NAME;

	return bit == ANY_NAME || folder->names[bit / 64] >> bit % 64 & 1;
}

static int look(const char *path, struct surveyed **ret)
{
	char target[PATH_MAX];
	struct stat status;
	ssize_t size = 0;

	if (lstat(path, &status) < 0 ||
	    (S_ISLNK(status.st_mode) && (size = readlink(path, target, sizeof(target) - 1)) < 0))
		return errno;
	*ret = xcalloc(1, sizeof(**ret));
	(*ret)->status = status;
	(*ret)->target = S_ISLNK(status.st_mode) ? xstrndup(target, (size_t)size) : NULL;
	return 0;
}

int survey_step(struct node **node, const char *path)
{
	struct node *parent = *node, *child = tree_child(parent, path_name(path));
	struct surveyed *folder = parent->value, *found = NULL;

	if (child) {
		*node = child;
		return 0;
	}
	if (!may_have(folder, path_name(path)))
		return ENOENT;

	int error = look(path, &found);

	if (error == ENOENT && ++folder->misses == LISTED_AFTER)
		folder->names = list(parent->path, &folder->status);
	if (!error) {
		*node = tree_add_child(parent, path, strlen(path));
		(*node)->value = found;
	}
	return error;
}

void survey_assume_folder(struct node **node, const char *path)
{
	*node = tree_child(*node, path_name(path)) ?: tree_add_child(*node, path, strlen(path));
	if (!(*node)->value)
		(*node)->value = xcalloc(1, sizeof(struct surveyed));
	((struct surveyed *)(*node)->value)->status.st_mode = S_IFDIR;
}

struct node *survey_new(void)
{
	struct surveyed *top = xcalloc(1, sizeof(*top));
	struct node *root = NULL;

	if (stat("/", &top->status) < 0)
		top->status.st_mode = S_IFDIR;
	tree_insert(&root, "/")->value = top;
	return root;
}

static void surveyed_free(void *value)
{
	struct surveyed *file = value;

	free(file->target);
	free(file->names);
	free(file);
}

void survey_free(struct node *root)
{
	tree_free(root, surveyed_free);
}
