/* A mount namespace made inside the sandbox has its own names for the sandbox's files. A mount
 * table translates them, by the device and the path within the file system that both share. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

struct mount_entry {
	int id, parent;
	unsigned major, minor;
	char *root, *point;
	bool read_only;
	char *outer; /* the sandbox's name for point; NULL if this was mounted inside */
};

struct mount_table {
	VEC(struct mount_entry) entries;
};

/* Replaces the table with the mounts of a mountinfo file that are not covered by others. outer may
 * be NULL, for the sandbox's own table. Lines that make no sense are skipped. */
void mount_table_parse(struct mount_table *table, char *mountinfo, const struct mount_table *outer);

/* The mount that holds the first length bytes of path, or NULL. */
const struct mount_entry *mount_table_find(const struct mount_table *table, const char *path,
					   size_t length);

void mount_table_clear(struct mount_table *table);
