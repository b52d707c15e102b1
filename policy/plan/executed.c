#include "policy/plan/executed.h"

#include "common/base/path.h"

const struct mark *executed_by_name(const struct plan *plan, const char *path, bool as_folder)
{
	const struct mark *mark = marks_find(plan->executed, path, NULL);

	/* Whole git folders are moved in the ordinary course of things, and judged by their files.
	 */
	if (!mark && as_folder && strcmp(path_name(path), ".git") != 0)
		mark = marks_find_beneath(plan->executed, path);
	return mark && mark->note ? mark : NULL;
}

/* In other_names, a mark's note is the name by which the host reaches that path. */
const struct mark *executed_find(const struct plan *plan, const char *path, bool as_folder)
{
	const struct mark *found = executed_by_name(plan, path, as_folder);

	for (const struct node *node = tree_descend(plan->other_names, path); node && !found;
	     node = node->parent) {
		for (const struct mark *other = node->value; other && !found; other = other->next) {
			AUTO_FREE char *name = path_join(other->note, path_below(path, node->path));

			found = executed_by_name(plan, name, as_folder);
		}
	}

	const struct mark *within =
		!found && as_folder ? marks_find_beneath(plan->other_names, path) : NULL;

	return within ? executed_by_name(plan, within->note, true) : found;
}
