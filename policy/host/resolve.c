#include "policy/host/resolve.h"

#include <limits.h>
#include <string.h>

#include "common/base/path.h"
#include "policy/host/survey.h"

enum {
	LINK_LIMIT = 40, /* the kernel's */
};

struct walk {
	struct resolution result;
	struct node *root, *node; /* of the survey; node is as far as the path exists */
	char *path;		  /* of PATH_MAX bytes; empty for the root */
	size_t length;
	char *pending, *rest;
	bool (*may_look)(const void *context, const char *path);
	const void *context;
};

static const struct surveyed *here(const struct walk *walk)
{
	return walk->node->value;
}

static void move_to(struct walk *walk, struct node *node)
{
	walk->node = node;
	walk->length = node->parent ? node->length : 0;
	*(char *)mempcpy(walk->path, node->path, walk->length) = '\0';
}

static int follow(struct walk *walk, const char *target)
{
	if (walk->result.links.count == LINK_LIMIT) {
		walk->node = walk->node->parent;
		return ELOOP;
	}
	VEC_PUSH(&walk->result.links,
		 { xstrdup(walk->path), xstrdup(target), xstrdup(walk->rest ?: "") });

	walk->rest = xasprintf("%s/%s", target, walk->rest ?: "");
	free(walk->pending);
	walk->pending = walk->rest;
	move_to(walk, target[0] == '/' ? walk->root : walk->node->parent);
	return 0;
}

static void step_down(struct walk *walk, const char *name)
{
	int *error = &walk->result.error;

	if (walk->length + strlen(name) + 2 > PATH_MAX) {
		*error = ENAMETOOLONG;
		return;
	}
	walk->length = (size_t)(stpcpy(stpcpy(walk->path + walk->length, "/"), name) - walk->path);
	if (*error)
		return;
	if (walk->may_look && !walk->may_look(walk->context, walk->path))
		return survey_assume_folder(&walk->node, walk->path);
	*error = survey_step(&walk->node, walk->path);
	if (!*error && here(walk)->target)
		*error = follow(walk, here(walk)->target);
}

static struct resolution walk_path(struct walk *walk, const char *path)
{
	struct resolution *result = &walk->result;
	struct node *known = tree_descend(walk->root, path);
	char buffer[PATH_MAX];

	walk->path = buffer;
	move_to(walk, ((struct surveyed *)known->value)->target ? known->parent : known);
	walk->rest = walk->pending = xstrdup(path + walk->length);
	for (const char *name; (name = strsep(&walk->rest, "/"));) {
		if (strcmp(name, "..") != 0) {
			if (name[0] && strcmp(name, ".") != 0)
				step_down(walk, name);
		} else if (result->error || !S_ISDIR(here(walk)->status.st_mode)) {
			/* Going on by text alone could step over a link unseen. */
			result->error = result->error == EACCES ? EACCES : ENOTDIR;
			break;
		} else {
			move_to(walk, walk->node->parent ?: walk->root);
		}
	}
	free(walk->pending);
	result->path = xstrdup(walk->length ? buffer : "/");
	result->status = here(walk)->status;
	result->reached = result->error && !walk->node->parent ? 0 : walk->node->length;
	walk->path = NULL;
	return *result;
}

struct resolution resolve_path(const char *path, struct node *survey)
{
	return survey ? walk_path(&(struct walk){ .root = survey }, path)
		      : resolve_path_if(path, NULL, NULL);
}

struct resolution resolve_path_if(const char *path, bool (*may_look)(const void *, const char *),
				  const void *context)
{
	struct walk walk = { .root = survey_new(), .may_look = may_look, .context = context };
	struct resolution result = walk_path(&walk, path);

	survey_free(walk.root);
	return result;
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
