#include "supervisor/sense/probes.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/tree.h"

/* NULL if it has no base, or is too long. */
static const char *whole_path(const struct call_path *path, char room[PATH_MAX])
{
	if (path->name[0] == '/')
		return path->name;

	size_t base = path->base ? strlen(path->base) : 0, size = strlen(path->name) + 1;

	if (base == 0 || base + 1 + size > PATH_MAX)
		return NULL;
	memcpy(room, path->base, base);
	room[base] = '/';
	memcpy(room + base + 1, path->name, size);
	return room;
}

bool probe_recall(const struct call_context *cx)
{
	char room[PATH_MAX];
	const char *path = cx->view ? NULL : whole_path(&cx->call->path, room);
	const char *slash = path ? strrchr(path, '/') : NULL;

	if (!slash || !slash[1] || (slash[1] == '.' && strnlen(slash + 1, 3) <= 2))
		return false;

	/* The cache forgets a folder that is replaced, and knows none whose path has a link. */
	const struct file *folder = files_directory(cx->files, path, (size_t)(slash - path));

	if (!folder || folder->probes.plan != cx->plan)
		return false;
	audit_access_soon(cx->audit,
			  &(struct access){ OP_PROBE,
					    path,
					    { VERDICT_ALLOWED, .rule = folder->probes.rule },
					    .program = cx->program });
	return true;
}

void probe_remember(const struct call_context *cx, const struct answer *answer)
{
	const struct judgement *judgement = &answer->access.judgement;
	const char *path = answer->walk.path;

	if (judgement->verdict != VERDICT_ALLOWED || judgement->level != LEVEL_NONE ||
	    path_within(path, INSIDE_DIR))
		return;

	const struct node *node = tree_descend(cx->plan->index, path);
	const struct region *region = tree_inherited(node);
	size_t length = (size_t)(strrchr(path, '/') - path);

	/* No region may begin at a name in the folder. */
	if (region->right > RIGHT_OVERLAY || node->length > length || length == 0 ||
	    (node->length == length && node->children))
		return;

	struct file *folder = files_directory(cx->files, path, length);

	if (folder) {
		folder->probes.plan = cx->plan;
		folder->probes.rule = judgement->rule;
	}
}
