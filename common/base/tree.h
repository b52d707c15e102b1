/* A map from absolute paths to values, one node for each component. NULL is the empty tree. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/table.h"

struct node {
	void *value;
	struct node *parent, *children;
	UT_hash_handle hh;
	const char *name; /* inside path */
	size_t length;	  /* of path */
	char path[];
};

#define TREE_EACH_CHILD(child, parent)                                                             \
	for (struct node * (child) = (parent)->children; (child); (child) = (child)->hh.next)

/* The node for path, made if it is missing. */
__attribute__((returns_nonnull)) struct node *tree_insert(struct node **root, const char *path);

/* For walking a name at a time: a child or NULL, and a new child for so much of a path. */
struct node *tree_child(struct node *parent, const char *name);
NEVER_NULL struct node *tree_add_child(struct node *parent, const char *path, size_t length);

/* The deepest node on the way to path; NULL only for the empty tree. */
struct node *tree_descend(struct node *root, const char *path);

/* The node for exactly this path, or NULL. */
struct node *tree_find(struct node *root, const char *path);

/* The value of a node or of its nearest ancestor that has one. Accepts NULL. */
void *tree_inherited(const struct node *node);

/* free_value may be NULL. */
void tree_free(struct node *root, void (*free_value)(void *));
