/* What some paths were before a run, or an undo, first changed them. See docs/undo.md. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/table.h"

#define JOURNAL_LINES "journal" /* the list's name in its folder */

/* Enough to tell whether a file has changed. All zero for a missing one. */
struct file_state {
	mode_t mode;
	int64_t size, modified_ns;
};

struct journal_entry {
	char *path; /* absolute, without links */
	struct file_state before, after;
	char *link;	/* its text, if it was one */
	unsigned copy;	/* the number of the file that holds its contents; 0 if none does */
	uint64_t inode; /* if it had several names, else 0 */
	int64_t changed_ns;
	mode_t closed; /* its true mode, while journal_open_folders() has opened it */
	UT_hash_handle hh;
};

struct journal {
	char *folder, *id, *project;
	char *git;    /* the project's git folder, or NULL */
	char *undoes; /* the id of what this one undid, or NULL for a run */
	bool ended;   /* only then are the entries' `after` known */
	int64_t began_ns, ended_ns;
	int root, store; /* / and the locked folder, which is -1 until needed */
	FILE *lines;
	struct journal_entry *entries;
	struct kept_inode *inodes;
	unsigned copies;
	uint64_t bytes;
	size_t unsaved; /* paths that could not be kept, and the first reason */
	int error;
	size_t opened;
};

/* Touches nothing on disk until the first path is kept. git and undoes may be NULL. */
NEVER_NULL struct journal *journal_new(const char *home, const char *id, const char *project,
				       const char *git, const char *undoes);

enum keeping {
	KEEP_NAME,     /* it is about to be made, removed or replaced, so a hard link will do */
	KEEP_CONTENTS, /* the file stays, and programs would notice another link to it */
};

/* Keeps what is at path, unless that has been done. Returns false, having done nothing, if that
 * takes a copy and may_copy is not set. A failure is counted in `unsaved`. */
bool journal_keep(struct journal *journal, const char *path, enum keeping how, bool may_copy);

/* Gives the owner these rights to the listed folders, until they are closed. Meanwhile
 * journal_look() tells their true modes. back, if there is one, keeps them first. */
void journal_open_folders(struct journal *journal, mode_t rights, struct journal *back);
void journal_close_folders(struct journal *journal);

/* Notes what each path is now, and leaves out those that are as before. */
void journal_end(struct journal *journal);

/* Holds the folder's lock until journal_free(). */
MUST_CHECK int journal_open(const char *folder, struct journal **ret, struct error *err);

/* Reads only what it is of. Returns NULL if the folder holds no journal. */
struct journal *journal_peek(const char *folder);

void journal_entry_free(struct journal_entry *entry);
void journal_free(struct journal *journal);
DEFINE_SLOT(struct journal *, journal_free)

/* What is at an absolute path now, with no link followed. status may be NULL. Sets errno. */
struct file_state journal_look(const struct journal *journal, const char *path,
			       struct stat *status);
bool file_states_equal(const struct file_state *a, const struct file_state *b);

/* Opens an entry's old contents. Returns the descriptor or -errno. */
int journal_open_copy(const struct journal *journal, const struct journal_entry *entry);

#define JOURNAL_EACH(entry, journal)                                                               \
	for (struct journal_entry * (entry) = (journal)->entries; (entry);                         \
	     (entry) = (entry)->hh.next)

/* The size of one journal's copies, past which no more are made. */
#define JOURNAL_MOST_BYTES (1ULL << 30)
