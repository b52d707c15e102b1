/* What the sandbox's file system holds, by path, with a cache that the calls we see keep true.
 *
 * Some sensors report a call after it ran, when the link it went through may be gone. So links are
 * also learnt from the calls that make them, in order. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/alloc.h"

struct file {
	mode_t mode; /* 0 if there is none */
	bool ours;   /* the user owns it */
	dev_t device;
	ino_t inode;
	bool is_new; /* made since the run began */
	bool missed; /* see files_note_miss() */
	char *link;
	struct {
		const struct plan *plan;
		unsigned rule;
	} probes; /* a directory's: what allows a probe of any name in it */
};

struct files;

/* Borrows root_fd. */
NEVER_NULL struct files *files_new(int root_fd);
void files_free(struct files *files);
int files_root(const struct files *files);

/* What is at the first length bytes of a path that has no links before its last component.
 * time_ns is as in struct call. With `fresh`, the cache is trusted only for directories, links
 * and other users' files. The result is valid until the next call here. */
const struct file *files_get(struct files *files, const char *path, size_t length, uint64_t time_ns,
			     bool fresh);

/* NULL unless this is already known as a directory, which also means that the path has no links. */
struct file *files_directory(struct files *files, const char *path, size_t length);

/* Reads a link without the cache, for those in /proc. */
bool files_read_link(const struct files *files, const char *path, char text[PATH_MAX]);

/* Opens a regular file for reading. Returns the descriptor or -errno. */
int files_open(const struct files *files, const char *path);

/* A call that has not run yet is about to make, remove or replace this name. */
void files_will_change(struct files *files, const char *path, bool with_contents);

/* A call has made or removed this name. link is its text if it is now a symbolic link. */
void files_changed(struct files *files, const char *path, const char *link);
void files_renamed(struct files *files, const char *from, const char *to);
void files_exchanged(struct files *files, const char *one, const char *other);
void files_made_directory(struct files *files, const char *path);

/* A call found nothing at this name, and nor do we. If it is later removed without having been
 * made, it was a dangling link that went before we could read it. */
void files_note_miss(struct files *files, const char *path);

/* Something else has been mounted at path. */
void files_forget(struct files *files, const char *path);

/* Drops what is old, which bounds both memory and how long a change made outside goes unseen. */
void files_expire(struct files *files);
