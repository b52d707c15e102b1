#include "policy/plan/marks.h"

struct mark *marks_add(struct node **tree, const char *base, const char *pattern, const char *note)
{
	struct node *node = tree_insert(tree, base);
	struct mark *mark = xcalloc(1, sizeof(*mark));

	if (pattern[0])
		mark->glob = glob_compile(pattern);
	mark->note = note[0] ? xstrdup(note) : NULL;
	mark->level = LEVEL_ALERT;
	mark->next = node->value;
	node->value = mark;
	return mark;
}

static void free_list(void *first)
{
	for (struct mark *next, *mark = first; mark; mark = next) {
		next = mark->next;
		glob_clear(&mark->glob);
		free(mark->note);
		free(mark);
	}
}

void marks_free(struct node *tree)
{
	tree_free(tree, free_list);
}

size_t mark_match(const struct mark *mark, const struct node *node, const char *path)
{
	if (!mark->glob.parts.count)
		return node->length;

	size_t start = node->length + (path[node->length] == '/');
	ssize_t matched = glob_match(&mark->glob, path + start);

	return matched > 0 ? start + (size_t)matched : 0;
}

const struct mark *marks_find(struct node *tree, const char *path, size_t *length)
{
	const struct mark *best = NULL;
	size_t longest = 0;

	for (const struct node *node = tree_descend(tree, path); node; node = node->parent) {
		for (const struct mark *mark = node->value; mark; mark = mark->next) {
			size_t matched = mark_match(mark, node, path);

			if (matched > longest) {
				longest = matched;
				best = mark;
			}
		}
	}
	if (length)
		*length = longest;
	return best;
}

static const struct mark *first_beneath(const struct node *node)
{
	for (const struct mark *mark = node->value; mark; mark = mark->next)
		if (mark->note && !mark->glob.deep)
			return mark;
	TREE_EACH_CHILD(child, node) {
		const struct mark *mark = first_beneath(child);

		if (mark)
			return mark;
	}
	return NULL;
}

const struct mark *marks_find_beneath(struct node *tree, const char *path)
{
	const struct node *node = tree_descend(tree, path);
	const struct mark *found = node && !path[node->length] ? first_beneath(node) : NULL;

	for (; node && !found; node = node->parent) {
		const char *rest = path + node->length + (path[node->length] == '/');

		for (const struct mark *mark = node->value; mark; mark = mark->next)
			if (mark->note && mark->glob.parts.count > 1 &&
			    (!found || mark->level >= found->level) &&
			    glob_passes(&mark->glob, rest))
				found = mark;
	}
	return found;
}
