#include "supervisor/sense/probes.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/tree.h"

/* The name that the call gives inside the folder, or NULL. */
static const char *name_in(const struct probed_folder *folder, const struct call_path *path)
{
	const char *name = path->name;
	size_t at = 0;

	if (name[0] != '/') {
		at = path->base ? strlen(path->base) : 0;
		if (at == 0 || at > folder->length || memcmp(path->base, folder->path, at) != 0 ||
		    folder->path[at++] != '/')
			return NULL;
	}
	if (strncmp(name, folder->path + at, folder->length + 1 - at) != 0)
		return NULL;
	return name + folder->length + 1 - at;
}

bool probe_recall(const struct call_context *cx)
{
	struct probed_folder *folder = cx->probed;
	const char *name =
		folder->plan == cx->plan && !cx->view ? name_in(folder, &cx->call->path) : NULL;
	size_t size = name ? (size_t)(strchrnul(name, '/') - name) : 0;

	/* The cache forgets a folder that is replaced, and knows none whose path has a link. */
	if (size == 0 || name[size] || (size <= 2 && name[0] == '.') ||
	    folder->length + size + 2 > sizeof(folder->path) ||
	    !files_is_directory(cx->files, folder->path, folder->length))
		return false;
	memcpy(folder->path + folder->length + 1, name, size + 1);
	audit_access_soon(cx->audit, &(struct access){ OP_PROBE, folder->path, folder->judgement,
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
	cx->probed->plan = cx->plan;
	cx->probed->judgement = *judgement;
	cx->probed->length = length;
	memcpy(cx->probed->path, path, length + 1);
}
