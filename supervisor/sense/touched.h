/* The paths that a run set out to change, each with what it held at first, and how they differ at
 * the end. The sandbox chooses the names and contents; no link is followed. */
#pragma once

#include <pthread.h>

#include "common/base/table.h"
#include "supervisor/record/record.h"

#define MOST_TOUCHED 1000000

/* What a path holds. */
struct glimpse {
	mode_t mode; /* 0 for nothing */
	off_t size;
	uint64_t inode, born_ns, modified_ns, changed_ns;
	uint64_t contents; /* a hash, or 0 */
};

struct touched_path {
	UT_hash_handle hh;
	struct glimpse before, after;
	struct touched_path *origin; /* where renames have brought its file from, or NULL */
	struct touched_path *linked; /* the path that it was made a hard link to, or NULL */
	struct command_ids commands;
	bool by_itself;	 /* the started program changed it, outside any command */
	bool is_late;	 /* known only after a change: `before` says only whether it was there */
	bool is_written; /* a call may have changed its contents in place */
	bool is_moved;	 /* a folder that a rename took away or brought */

	/* Set by touched_compare(). */
	bool is_listed;
	enum record_change_kind change;
	char path[];
};

/* Starts zeroed but for the first two. The worker may add paths while the loop finds them. */
struct touched {
	int root;
	uint64_t began_ns; /* by the clock that stamps files */
	pthread_mutex_t lock;
	struct touched_path *paths;
	uint64_t hashed_files, hashed_bytes, moved, name_bytes;
	bool overflowed;
};

#define TOUCHED_EACH(entry, touched)                                                               \
	for (struct touched_path * (entry) = (touched)->paths; (entry); (entry) = (entry)->hh.next)

struct touched_path *touched_find(struct touched *touched, const char *path);

/* Finds it, or else looks at it and adds it. NULL past the limit, or behind a closed folder. */
struct touched_path *touched_add(struct touched *touched, const char *path, bool *is_new);

/* Whether touched_hash() would read the file. */
bool touched_wants_hash(const struct touched *touched, const struct touched_path *entry);

/* Slow: for a path that has just been added, and has not changed yet. */
void touched_hash(struct touched *touched, struct touched_path *entry);

/* Slow: adds all that is in a folder that is about to move, under its old and its new name. */
void touched_add_moving(struct touched *touched, const char *from, const char *to);

/* Once nothing changes any more: sorts the paths and marks those to be listed. A renamed file is
 * listed under its new name, with `origin`. A folder that came or went is listed if nothing in it
 * is. */
void touched_compare(struct touched *touched);

void touched_clear(struct touched *touched);
