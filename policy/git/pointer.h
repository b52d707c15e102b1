/* The files in which git names another path: a checkout's .git, and commondir and gitdir in a git
 * folder. A sandbox can write them, so they are untrusted. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum git_pointer {
	GIT_POINTER_CHECKOUT, /* "gitdir: PATH" */
	GIT_POINTER_PLAIN,    /* just PATH */
};

/* Copies out the path that size bytes name, which may be relative. Pure. */
bool git_pointer_parse(const char *bytes, size_t size, enum git_pointer kind,
		       char path[static PATH_MAX]);

/* The text of folder/name if that is a regular file of at most limit bytes and no link; else
 * NULL. The caller frees. size may be NULL. */
char *git_file_read(const char *folder, const char *name, size_t limit, size_t *size);

/* Where folder/name leads, with links resolved; NULL if nowhere. The caller frees. */
char *git_pointer_follow(const char *folder, const char *name);
