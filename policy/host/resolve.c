#include "policy/host/resolve.h"

#include <limits.h>
#include <string.h>

#include "common/base/path.h"

enum {
	LINK_LIMIT = 40, /* the kernel's */
};

struct walk {
	struct resolution result;
	char path[PATH_MAX]; /* empty for the root */
	size_t length;
	char *pending, *rest;
	bool examined; /* result.status is that of path */
	bool (*may_look)(const void *context, const char *path);
	const void *context;
};

static void cut(struct walk *walk, size_t length)
{
	walk->path[walk->length = length] = '\0';
	walk->examined = false;
}

static void step_up(struct walk *walk)
{
	const char *slash = strrchr(walk->path, '/');

	cut(walk, slash ? (size_t)(slash - walk->path) : 0);
}

static int follow(struct walk *walk)
{
	char target[PATH_MAX];
	ssize_t size = readlink(walk->path, target, sizeof(target) - 1);

	if (size < 0)
		return errno;
	if (walk->result.links.count == LINK_LIMIT)
		return ELOOP;
	target[size] = '\0';
	VEC_PUSH(&walk->result.links,
		 { xstrdup(walk->path), xstrdup(target), xstrdup(walk->rest ?: "") });

	walk->rest = xasprintf("%s/%s", target, walk->rest ?: "");
	free(walk->pending);
	walk->pending = walk->rest;
	if (target[0] == '/')
		cut(walk, 0);
	else
		step_up(walk);
	return 0;
}

static void step_down(struct walk *walk, const char *name)
{
	struct resolution *result = &walk->result;
	size_t parent = walk->length;

	if (parent + strlen(name) + 2 > sizeof(walk->path)) {
		result->error = ENAMETOOLONG;
		return;
	}
	walk->length = (size_t)(stpcpy(stpcpy(walk->path + parent, "/"), name) - walk->path);
	if (result->error)
		return;

	struct stat status;

	result->reached = parent;
	if (walk->may_look && !walk->may_look(walk->context, walk->path)) {
		result->status = (struct stat){ .st_mode = S_IFDIR };
		walk->examined = true;
	} else if (lstat(walk->path, &status) < 0) {
		result->error = errno;
	} else if (S_ISLNK(status.st_mode)) {
		result->error = follow(walk);
	} else {
		result->status = status;
		walk->examined = true;
	}
}

static struct resolution walk_path(struct walk *walk, const char *path)
{
	struct resolution *result = &walk->result;

	walk->rest = walk->pending = xstrdup(path);
	for (const char *name; (name = strsep(&walk->rest, "/"));) {
		if (strcmp(name, "..") != 0) {
			if (name[0] && strcmp(name, ".") != 0)
				step_down(walk, name);
		} else if (result->error || (walk->examined && !S_ISDIR(result->status.st_mode))) {
			/* Going on by text alone could step over a link unseen. */
			result->error = result->error == EACCES ? EACCES : ENOTDIR;
			break;
		} else {
			step_up(walk);
		}
	}
	free(walk->pending);
	result->path = xstrdup(walk->length ? walk->path : "/");
	if (!result->error && !walk->examined && !walk->may_look &&
	    stat(result->path, &result->status) < 0)
		result->error = errno;
	if (!result->error)
		result->reached = strlen(result->path);
	return *result;
}

struct resolution resolve_path(const char *path, const char *known)
{
	const char *rest = known && known[1] ? path_below(path, known) : NULL;
	struct walk walk = { 0 };

	if (rest)
		walk.length = (size_t)snprintf(walk.path, sizeof(walk.path), "%s", known);
	return walk_path(&walk, rest ?: path);
}

struct resolution resolve_path_if(const char *path, bool (*may_look)(const void *, const char *),
				  const void *context)
{
	struct walk walk = { .may_look = may_look, .context = context };

	return walk_path(&walk, path);
}

void resolution_clear(struct resolution *resolution)
{
	VEC_EACH(link, &resolution->links) {
		free(link->path);
		free(link->target);
		free(link->rest);
	}
	free(resolution->links.items);
	free(resolution->path);
	*resolution = (struct resolution){ 0 };
}
