#include "supervisor/undo/store.h"

#include <string.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"

#define MOST_JOURNALS 100
#define MOST_SECONDS (14 * 24 * 60 * 60)
#define MOST_BYTES (4 * JOURNAL_MOST_BYTES)

/* Ids start with the time, but to the second only. */
static int newest_first(const void *a, const void *b)
{
	struct timespec left = ((const struct folder_entry *)a)->status.st_mtim;
	struct timespec right = ((const struct folder_entry *)b)->status.st_mtim;

	return left.tv_sec != right.tv_sec
		       ? (left.tv_sec < right.tv_sec) - (left.tv_sec > right.tv_sec)
		       : (int)(right.tv_nsec - left.tv_nsec);
}

static struct folder list(const char *store)
{
	AUTO_CLOSE int fd = open(store, O_PATH | O_CLOEXEC);
	struct folder folder = { 0 };

	if (folder_read(fd, "", &folder) == 0 && folder.count)
		qsort(folder.items, folder.count, sizeof(*folder.items), newest_first);
	return folder;
}

int undo_store_open(const char *run, const char *within, struct journal **ret, struct error *err)
{
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *store = dirs_path(DIR_STATE, home ?: "/", STATE_UNDO);
	AUTO(folder_clear) struct folder all = list(store);
	AUTO_FREE char *found = NULL;
	bool newest = !run || strcmp(run, "last") == 0;

	VEC_EACH(entry, &all) {
		AUTO_FREE char *folder = path_join(store, entry->name);
		AUTO(journal_free_slot)
		struct journal *journal = newest && !found ? journal_peek(folder) : NULL;

		if (newest ? !journal || journal->undoes || !path_within(within, journal->project)
			   : !text_starts_with(entry->name, run))
			continue;
		if (found)
			return fail(err, EINVAL,
				    "several runs start with '%s'; give more of the id", run);
		found = TAKE(folder);
	}
	if (!found)
		return fail(err, ENODATA,
			    "nothing is kept of %s; that takes 'undo on', which agents have, and a "
			    "change to the project in the last two weeks",
			    newest ? "this project's runs" : run);
	return journal_open(found, ret, err);
}

char *undo_store_earlier(const struct journal *journal)
{
	AUTO_FREE char *store = path_parent(journal->folder);
	AUTO(folder_clear) struct folder all = list(store);

	VEC_EACH(entry, &all) {
		AUTO_FREE char *folder = path_join(store, entry->name);
		AUTO(journal_free_slot) struct journal *other = journal_peek(folder);

		if (other && !other->undoes && other->began_ns < journal->began_ns &&
		    strcmp(other->project, journal->project) == 0)
			return TAKE(other->id);
	}
	return NULL;
}

void undo_store_prune(const char *home)
{
	AUTO_FREE char *store = dirs_path(DIR_STATE, home, STATE_UNDO);
	AUTO(folder_clear) struct folder all = list(store);
	uint64_t bytes = 0;

	VEC_EACH(entry, &all) {
		AUTO_FREE char *folder = path_join(store, entry->name);
		AUTO(journal_free_slot) struct journal *journal = journal_peek(folder);

		/* That of a killed run does not say how large it is. */
		bytes += !journal ? 0 : journal->ended ? journal->bytes : JOURNAL_MOST_BYTES / 16;
		if (entry - all.items < MOST_JOURNALS && bytes <= MOST_BYTES &&
		    time(NULL) - entry->status.st_mtime < MOST_SECONDS)
			continue;

		AUTO_CLOSE int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (flock(lock, LOCK_EX | LOCK_NB) == 0)
			folder_remove(folder);
	}
}
