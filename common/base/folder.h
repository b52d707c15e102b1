/* Working in a tree that somebody else has written. Paths are relative to a descriptor, "" is the
 * top, and no link is ever followed. Each function returns a descriptor or 0, or -errno. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

/* Longer paths give -ENAMETOOLONG. Each is walked from the top, so depth has to end somewhere. */
#define FOLDER_PATH_MAX 16384

struct folder_entry {
	char *path;
	const char *name; /* inside path */
	struct stat status;
};

struct folder {
	struct folder_entry *items;
	size_t count, capacity;
};

MUST_CHECK int folder_open(int top, const char *path, int flags);

/* Follows links as a process whose root is `root` would. */
MUST_CHECK int folder_open_in_root(int root, const char *path, int flags);

/* Opens the folder that holds path, and points *name at the last component. */
MUST_CHECK int folder_open_parent(int top, const char *path, const char **name);

/* Makes those of the folders on the way to path that are missing. */
MUST_CHECK int folder_make_parents(int top, const char *path);

MUST_CHECK int folder_stat(int top, const char *path, struct stat *ret);

/* A link's text, which the caller frees; NULL if it is not a link. */
char *folder_link(int top, const char *path);

/* The path that a descriptor has in its own mount namespace, which the caller frees; or NULL. */
char *folder_name_of(int fd);

/* Lists a folder, by name. Holds no descriptor afterwards, so a walk can go to any depth. */
MUST_CHECK int folder_read(int top, const char *path, struct folder *ret);
void folder_clear(struct folder *folder);

/* A failure shows in whatever needed the mode, so the result may be ignored. */
int folder_chmod(int top, const char *path, mode_t mode);

/* Lets its owner list and enter a folder. Returns the mode to close it with again, or 0 if it was
 * open already or is no folder. */
mode_t folder_unlock(int top, const char *path);

/* Sets a folder's nine permission bits, and keeps the others. */
MUST_CHECK int folder_permit(int top, const char *path, mode_t permissions);

/* Like rm -rf, whatever the modes and the depth. */
int folder_remove(const char *path);
int folder_remove_at(int dir_fd, const char *path);

/* Whether path is one of tops or beneath one. */
bool folder_among(const struct strings *tops, const char *path);
