/* The changes that still separate the project from what a run wrote. They are worked out afresh
 * each time, so an apply that was interrupted simply finds fewer. */
#pragma once

#include "supervisor/changes/pending.h"

/* Leaves room below FOLDER_PATH_MAX for a draft's name. */
#define CHANGE_PATH_MAX 16000

enum change_state {
	CHANGE_READY,
	CHANGE_CONFLICT, /* the host's file changed too */
	CHANGE_UNFIT,	 /* a FIFO, socket or device */
	CHANGE_TOO_DEEP, /* its path is longer than CHANGE_PATH_MAX; it stands for all beneath */
	CHANGE_DONE,
};

/* Changes land in rounds. Each repository has one of its own, after the files. */
enum {
	ROUND_NEVER = -1, /* it is dropped, or lands in another form */
	ROUND_FILES,
};

/* A file that becomes a folder, or the reverse, is two changes: a deletion and an addition. */
struct change {
	char *path;
	const struct baseline_entry *old; /* what was at the path; NULL if nothing */
	mode_t mode;			  /* what is to be there; 0 for a deletion */
	uint64_t size;
	int64_t modified_ns;
	bool in_new_folder;
	bool held;   /* git would run it, or take its settings from it */
	bool of_git; /* one of git's own files, which are summed up as commits */
	int round;
	bool overwrites; /* what the host changed here is of no consequence */
	enum change_state state;
	bool wanted;			/* for land_changes(), which fills in the rest */
	int error;			/* an errno value */
	const struct change *waits_for; /* it stays behind since that one does */
};

/* Deletions from the leaves up, then the rest from the top down. */
struct changes {
	struct change *items;
	size_t count, capacity;
};

/* The changes borrow from pending. */
MUST_CHECK int changes_find(const struct pending *pending, struct changes *ret, struct error *err);
void changes_clear(struct changes *changes);

/* Looks at the host as it is now. */
enum change_state change_assess(const struct pending *pending, const struct change *change);

/* Whether the file or link that is to be there equals the one that the host has at path. */
bool change_has_contents_of(const struct pending *pending, const struct change *change,
			    const char *path);

/* A key from what a file keeps when it is moved. The caller frees it. */
char *change_stamp(uint64_t size, int64_t modified_ns);

/* Remembers those that are done, so that editing them afterwards is no conflict. */
MUST_CHECK int changes_note_done(const struct pending *pending, const struct changes *changes);

static inline bool change_can_land(const struct change *change)
{
	return change->state != CHANGE_UNFIT && change->state != CHANGE_TOO_DEEP;
}

/* The mode of what is to be there, or of what is to go. */
static inline mode_t change_subject(const struct change *change)
{
	return change->mode || !change->old ? change->mode : change->old->mode;
}

static inline bool change_is_addition(const struct change *change)
{
	return change->mode &&
	       (!change->old || S_ISDIR(change->old->mode) != S_ISDIR(change->mode));
}

/* Set-id bits never land, and the owner can always read the result. */
static inline mode_t change_permissions(mode_t mode)
{
	return (mode & 0777) | (S_ISDIR(mode) ? S_IRWXU : S_IRUSR);
}
