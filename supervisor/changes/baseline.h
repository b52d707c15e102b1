/* What a tree held when a run began. It tells the command's changes from the host's. */
#pragma once

#include <stdint.h>

#include "common/base/clock.h"
#include "common/base/folder.h"

struct baseline_entry {
	char *path;
	mode_t mode; /* 0 if it is to be left out */
	uint64_t size, inode;
	int64_t modified_ns, changed_ns;
	uint64_t copy_inode; /* of its copy, if the tree was copied */
	bool covered;	     /* a mount hides it; not stored */
};

/* Files, links and folders, each folder before what it holds. */
struct baseline {
	struct baseline_entry *items;
	size_t count, capacity;
	bool foreign; /* some belong to another user or group */
};

/* Does not enter the covered paths, nor folders that cannot be read. */
MUST_CHECK int baseline_take(int top, const struct strings *covered, struct baseline *ret);

MUST_CHECK int baseline_save(const struct baseline *baseline, int dir_fd, const char *name);

/* -EBADMSG if the file is damaged. */
MUST_CHECK int baseline_load(int dir_fd, const char *name, struct baseline *ret);

/* Whether status is still that of the entry's file. */
bool baseline_matches(const struct baseline_entry *entry, const struct stat *status);

void baseline_clear(struct baseline *baseline);
