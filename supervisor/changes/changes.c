/* The written tree is the sandbox's work: any name, type, mode and depth may be in it. */
#include "supervisor/changes/changes.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/table.h"
#include "supervisor/changes/held.h"
#include "supervisor/changes/journal.h"

/* What became of an entry of the baseline. */
struct fate {
	UT_hash_handle hh;
	const struct baseline_entry *entry;
	bool seen, gone;
	bool complete; /* what the written tree lacks beneath it is gone, rather than untouched */
};

struct search {
	const struct pending *pending;
	struct fate *fates, *by_path;
	json_t *applied;
	struct changes written;
	json_t *stamps; /* of the files that the run certainly replaced or deleted */
	struct error *err;
};

bool change_has_contents_of(const struct pending *pending, const struct change *change,
			    const char *path)
{
	if (S_ISLNK(change->mode)) {
		AUTO_FREE char *new = folder_link(pending->written, change->path);
		AUTO_FREE char *old = folder_link(pending->host, path);

		return new &&old &&strcmp(new, old) == 0;
	}

	AUTO_CLOSE int ours = folder_open(pending->written, change->path, O_RDONLY);
	AUTO_CLOSE int theirs = folder_open(pending->host, path, O_RDONLY);
	char a[1 << 15], b[sizeof(a)];
	struct stat status;

	if (ours < 0 || theirs < 0 || fstat(theirs, &status) < 0 ||
	    (uint64_t)status.st_size != change->size)
		return false;
	for (;;) {
		ssize_t size = read(ours, a, sizeof(a));

		if (size < 0 || read(theirs, b, sizeof(b)) != size ||
		    memcmp(a, b, (size_t)size) != 0)
			return false;
		if (size == 0)
			return true;
	}
}

static bool same_mode(mode_t a, mode_t b)
{
	return (a & S_IFMT) == (b & S_IFMT) && change_permissions(a) == change_permissions(b);
}

static bool is_in_place(const struct pending *pending, const struct change *change, mode_t on_host)
{
	if (S_ISDIR(on_host) && S_ISDIR(change->mode) && change_is_addition(change))
		return true;
	return same_mode(on_host, change->mode) &&
	       (S_ISDIR(on_host) || change_has_contents_of(pending, change, change->path));
}

enum change_state change_assess(const struct pending *pending, const struct change *change)
{
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(pending->host, change->path, &name);
	struct stat host;
	int r = parent < 0 ? parent : folder_stat(parent, name, &host);
	bool missing = r == -ENOENT || r == -ENOTDIR;

	if (r < 0 && !missing)
		return CHANGE_CONFLICT;
	if (!change->mode && (missing || S_ISDIR(host.st_mode) != S_ISDIR(change_subject(change))))
		return CHANGE_DONE;
	if (missing)
		return change_is_addition(change) && (parent >= 0 || change->in_new_folder)
			       ? CHANGE_READY
			       : CHANGE_CONFLICT;
	if (change->mode && is_in_place(pending, change, host.st_mode))
		return CHANGE_DONE;
	return change->old && baseline_matches(change->old, &host) ? CHANGE_READY : CHANGE_CONFLICT;
}

char *change_stamp(uint64_t size, int64_t modified_ns)
{
	return xasprintf("%" PRIu64 " %" PRId64, size, modified_ns);
}

static char *applied_key(const struct change *change)
{
	return xasprintf("%c%s", change->mode ? '+' : '-', change->path);
}

static bool was_applied(const struct search *search, const struct change *change)
{
	AUTO_FREE char *key = applied_key(change);

	return json_object_get(search->applied, key);
}

static bool looks_unwritten(const struct change *change)
{
	const struct baseline_entry *old = change->old;

	return old && same_mode(old->mode, change->mode) &&
	       (S_ISDIR(old->mode) ||
		(old->size == change->size && old->modified_ns == change->modified_ns));
}

/* Merely opening a file for writing copies it up. Then the change is the host's alone. */
static bool may_be_hosts_alone(const struct change *change)
{
	return change->state == CHANGE_CONFLICT && looks_unwritten(change);
}

static void keep(const struct search *search, struct changes *changes, struct change change)
{
	if (change.state == CHANGE_DONE || was_applied(search, &change))
		return;
	if (change.old && !may_be_hosts_alone(&change)) {
		AUTO_FREE char *stamp = change_stamp(change.old->size, change.old->modified_ns);

		json_object_set_new(search->stamps, stamp, json_true());
	}
	change.held = held_back(search->pending, change.path, change_subject(&change));
	change.path = xstrdup(change.path);
	VEC_PUSH(changes, change);
}

static void consider(struct search *search, const struct folder_entry *entry,
		     const struct baseline_entry *old, bool in_new_folder)
{
	const struct stat *status = &entry->status;
	struct change change = { .path = entry->path,
				 .old = old,
				 .mode = status->st_mode,
				 .size = (uint64_t)status->st_size,
				 .modified_ns = timespec_ns(status->st_mtim),
				 .in_new_folder = in_new_folder,
				 .state = CHANGE_UNFIT };

	if (strlen(entry->path) > CHANGE_PATH_MAX)
		change.state = CHANGE_TOO_DEEP;
	else if (old && looks_unwritten(&change) &&
		 (S_ISDIR(old->mode) || (old->copy_inode == status->st_ino &&
					 timespec_ns(status->st_ctim) < search->pending->began_ns)))
		return;
	else if (S_ISREG(change.mode) || S_ISDIR(change.mode) || S_ISLNK(change.mode))
		change.state = change_assess(search->pending, &change);
	keep(search, &search->written, change);
}

/* The command may have locked us out of its files. These bits would be added on landing anyway. */
static void unlock(int top, const struct folder_entry *entry)
{
	mode_t mode = entry->status.st_mode;

	if ((S_ISREG(mode) || S_ISDIR(mode)) && change_permissions(mode) != (mode & 0777))
		folder_chmod(top, entry->path, change_permissions(mode));
}

static int search_folder(struct search *search, const char *path, bool is_new)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	const struct pending *pending = search->pending;
	int r = folder_read(pending->written, path, &folder);

	if (r < 0)
		return fail_errno(search->err, -r, "cannot read what was written to '%s'", path);
	VEC_EACH(entry, &folder) {
		mode_t mode = entry->status.st_mode;
		bool whiteout = S_ISCHR(mode) && entry->status.st_rdev == 0;
		struct fate *fate;

		if (r < 0 || folder_among(&pending->protected, entry->path))
			continue;
		unlock(pending->written, entry);
		HASH_FIND_STR(search->by_path, entry->path, fate);
		if (fate) {
			fate->seen = true;
			fate->gone = whiteout || S_ISDIR(fate->entry->mode) != S_ISDIR(mode);
			fate->complete = S_ISDIR(mode) && !pending->copied &&
					 pending_is_opaque(pending->written, entry->path);
		}
		if (!whiteout)
			consider(search, entry, fate ? fate->entry : NULL, is_new);
		if (S_ISDIR(mode) && strlen(entry->path) <= CHANGE_PATH_MAX)
			r = search_folder(search, entry->path, !fate || fate->gone);
	}
	return r;
}

static void find_deletions(struct search *search, struct changes *changes)
{
	const struct pending *pending = search->pending;

	for (struct fate *fate = search->by_path; fate; fate = fate->hh.next) {
		const char *path = fate->entry->path, *slash = strrchr(path, '/');
		struct fate *parent = NULL;

		if (slash)
			HASH_FIND(hh, search->by_path, path, (size_t)(slash - path), parent);

		bool listed = parent ? parent->complete : pending->copied;

		fate->gone |= listed && !fate->seen && !folder_among(&pending->protected, path);
		fate->complete |= listed || fate->gone;
	}
	for (size_t i = pending->baseline.count; i-- > 0;) {
		const struct baseline_entry *old = &pending->baseline.items[i];
		struct change change = { .path = old->path, .old = old };

		if (!search->fates[i].gone)
			continue;
		change.state = change_assess(pending, &change);
		keep(search, changes, change);
	}
}

int changes_find(const struct pending *pending, struct changes *ret, struct error *err)
{
	AUTO_FREE struct fate *fates = xcalloc(pending->baseline.count + 1, sizeof(*fates));
	AUTO_JSON json_t *applied = NULL;
	AUTO_JSON json_t *stamps = must_alloc(json_object());
	int r = journal_read(pending, JOURNAL_APPLIED, &applied);

	if (r < 0)
		return fail_errno(err, -r, "cannot read %s/" JOURNAL_APPLIED, pending->folder);

	AUTO_FREE char *top = xasprintf("/proc/self/fd/%d", pending->written);
	struct search search = {
		.pending = pending, .fates = fates, .applied = applied, .stamps = stamps, .err = err
	};

	for (size_t i = 0; i < pending->baseline.count; i++) {
		const char *path = pending->baseline.items[i].path;

		fates[i].entry = &pending->baseline.items[i];
		HASH_ADD_KEYPTR(hh, search.by_path, path, strlen(path), &fates[i]);
	}
	chmod(top, S_IRWXU);
	r = search_folder(&search, "", false);

	if (r == 0)
		find_deletions(&search, ret);
	VEC_EACH(change, &search.written) {
		AUTO_FREE char *stamp = change_stamp(change->size, change->modified_ns);

		/* Another file of that size and time may have been moved here. */
		if (may_be_hosts_alone(change) && !json_object_get(stamps, stamp))
			free(change->path);
		else
			VEC_PUSH(ret, *change);
	}
	free(search.written.items);
	HASH_CLEAR(hh, search.by_path);
	return r;
}

int changes_note_done(const struct pending *pending, const struct changes *changes)
{
	AUTO(strings_clear) struct strings keys = { 0 };

	VEC_EACH(change, changes) {
		AUTO_FREE char *key = applied_key(change);

		if (change->state == CHANGE_DONE)
			strings_add(&keys, key);
	}
	return journal_add(pending, JOURNAL_APPLIED, &keys);
}

void changes_clear(struct changes *changes)
{
	VEC_EACH(change, changes)
		free(change->path);
	free(changes->items);
	*changes = (struct changes){ 0 };
}
