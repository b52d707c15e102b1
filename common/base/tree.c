#include "common/base/tree.h"

#include <string.h>

struct node *tree_add_child(struct node *parent, const char *path, size_t length)
{
	struct node *node = xcalloc(1, sizeof(*node) + length + 1);

	memcpy(node->path, path, length);
	node->length = length;
	node->name = strrchr(node->path, '/') + 1;
	node->parent = parent;
	if (parent)
		HASH_ADD_KEYPTR(hh, parent->children, node->name, strlen(node->name), node);
	return node;
}

struct node *tree_child(struct node *parent, const char *name)
{
	struct node *child;

	HASH_FIND_STR(parent->children, name, child);
	return child;
}

struct node *tree_descend(struct node *root, const char *path)
{
	struct node *node = root;

	while (node && node->children && path[0] && path[1]) {
		const char *name = path + 1;
		struct node *child;

		path = strchrnul(name, '/');
		HASH_FIND(hh, node->children, name, (size_t)(path - name), child);
		if (!child)
			break;
		node = child;
	}
	return node;
}

struct node *tree_insert(struct node **root, const char *path)
{
	if (!*root)
		*root = tree_add_child(NULL, "/", 1);

	struct node *node = tree_descend(*root, path);

	while (path[node->length]) {
		const char *end = strchrnul(path + node->length + 1, '/');

		node = tree_add_child(node, path, (size_t)(end - path));
	}
	return node;
}

struct node *tree_find(struct node *root, const char *path)
{
	struct node *node = tree_descend(root, path);

	return node && !path[node->length] ? node : NULL;
}

void *tree_inherited(const struct node *node)
{
	while (node && !node->value)
		node = node->parent;
	return node ? node->value : NULL;
}

void tree_free(struct node *root, void (*free_value)(void *))
{
	if (!root)
		return;

	struct node *child = root->children;

	HASH_CLEAR(hh, root->children);
	while (child) {
		struct node *next = child->hh.next;

		tree_free(child, free_value);
		child = next;
	}
	if (free_value && root->value)
		free_value(root->value);
	free(root);
}
