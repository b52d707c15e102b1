/* The paths are the sandbox's, and it keeps running, so no link is ever followed. A line is written
 * after its copy and before the change, so whatever a kill leaves is true. */
#include "supervisor/undo/journal.h"

#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/json.h"
#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "supervisor/changes/copy.h"

#define SPARE "spare"
#define MOST_ENTRIES 1000000

/* A file is kept once, whichever of its names is changed first. */
struct kept_inode {
	struct inode_key {
		uint64_t device, inode;
	} key;
	struct file_state before;
	unsigned copy;
	bool linked; /* the copy is another name for the file itself */
	bool had_one_name;
	UT_hash_handle hh;
};

struct journal *journal_new(const char *home, const char *id, const char *project, const char *git,
			    const char *undoes)
{
	AUTO_FREE char *store = dirs_path(DIR_STATE, home, STATE_UNDO);
	struct journal *journal = xcalloc(1, sizeof(*journal));

	*journal = (struct journal){ .folder = path_join(store, id),
				     .id = xstrdup(id),
				     .project = xstrdup(project),
				     .git = git ? xstrdup(git) : NULL,
				     .undoes = undoes ? xstrdup(undoes) : NULL,
				     .began_ns = (int64_t)clock_ns(CLOCK_REALTIME_COARSE),
				     .root = open("/", O_PATH | O_CLOEXEC),
				     .store = -1 };
	return journal;
}

void journal_entry_free(struct journal_entry *entry)
{
	free(entry->path);
	free(entry->link);
	free(entry);
}

void journal_free(struct journal *journal)
{
	if (!journal)
		return;
	TABLE_CLEAR(journal->entries, journal_entry_free);
	TABLE_CLEAR(journal->inodes, free);
	close_slot(&journal->root);
	fclose_slot(&journal->lines);
	close_slot(&journal->store);
	free(journal->folder);
	free(journal->id);
	free(journal->project);
	free(journal->git);
	free(journal->undoes);
	free(journal);
}

struct file_state journal_look(const struct journal *journal, const char *path, struct stat *status)
{
	struct stat own;

	status = status ?: &own;
	errno = -folder_stat(journal->root, path + 1, status);
	if (errno)
		*status = (struct stat){ 0 };

	struct journal_entry *entry = NULL;

	if (journal->opened)
		HASH_FIND_STR(journal->entries, path, entry);
	if (S_ISDIR(status->st_mode))
		return (struct file_state){ .mode = entry && entry->closed ? entry->closed
									   : status->st_mode };
	return (struct file_state){ status->st_mode, status->st_size,
				    timespec_ns(status->st_mtim) };
}

bool file_states_equal(const struct file_state *a, const struct file_state *b)
{
	return a->mode == b->mode && a->size == b->size && a->modified_ns == b->modified_ns;
}

/* A line that a full disk cuts short must not swallow the next, so newlines go first. */
static void print_header(const struct journal *journal, FILE *out)
{
	AUTO_JSON json_t *line = json_pack(
		"{si sI so so* ss* sb sI sI}", "format", 1, "began", (json_int_t)journal->began_ns,
		"project", json_from_bytes(journal->project), "git",
		journal->git ? json_from_bytes(journal->git) : NULL, "undoes", journal->undoes,
		"ended", journal->ended, "bytes", (json_int_t)journal->bytes, "unsaved",
		(json_int_t)journal->unsaved);

	fputc('\n', out);
	json_dumpf(line, out, JSON_COMPACT);
}

static void print_text(const char *key, const char *text, FILE *out)
{
	const char *end = text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	if (!*end) {
		fprintf(out, "\"%s\":\"%s\",", key, text);
		return;
	}

	AUTO_JSON json_t *json = json_from_bytes(text);

	fprintf(out, "\"%s\":", key);
	json_dumpf(json, out, JSON_ENCODE_ANY);
	fputc(',', out);
}

static void print_state(const char *key, const struct file_state *state, FILE *out)
{
	fprintf(out, "\"%s\":[%u,%" PRId64 ",%" PRId64 "],", key, state->mode, state->size,
		state->modified_ns);
}

/* By hand, since a call waits for it, and building a JSON value would take longer than the rest. */
static void print_entry(const struct journal *journal, const struct journal_entry *entry, FILE *out)
{
	fputs("\n{", out);
	print_text("path", entry->path, out);
	print_state("before", &entry->before, out);
	if (journal->ended)
		print_state("after", &entry->after, out);
	if (entry->link)
		print_text("link", entry->link, out);
	fprintf(out, "\"copy\":%u,\"inode\":%" PRId64 "}", entry->copy, (int64_t)entry->inode);
}

static int flush(FILE *out)
{
	int r = fflush(out) != 0 || ferror(out) ? -(errno ?: EIO) : 0;

	clearerr(out);
	return r;
}

/* Starts a list. On failure returns NULL and sets errno. */
static FILE *open_list(const struct journal *journal, const char *name)
{
	int fd = openat(journal->store, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	FILE *out = fd < 0 ? NULL : must_alloc(fdopen(fd, "w"));

	if (out)
		print_header(journal, out);
	return out;
}

static int create(struct journal *journal)
{
	if (journal->lines)
		return 0;

	int r = file_make_dirs(journal->folder, 0700);

	if (r == 0 && journal->store < 0)
		journal->store = open(journal->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (r < 0 || journal->store < 0 || flock(journal->store, LOCK_EX) < 0)
		return r ?: -errno;

	AUTO_FCLOSE FILE *out = open_list(journal, JOURNAL_LINES);

	r = out ? flush(out) : -errno;
	if (r == 0)
		journal->lines = TAKE(out);
	return r;
}

static void name_copy(unsigned number, char name[static 16])
{
	snprintf(name, 16, "%u", number);
}

int journal_open_copy(const struct journal *journal, const struct journal_entry *entry)
{
	char name[16];

	name_copy(entry->copy, name);
	return folder_open(journal->store, name, O_RDONLY);
}

static int copy_from(const struct journal *journal, int top, const char *path,
		     struct kept_inode *kept)
{
	AUTO_CLOSE int from = folder_open(top, path, O_RDONLY | O_NONBLOCK);
	AUTO_CLOSE int to =
		openat(journal->store, SPARE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	int r = from < 0 ? from : to < 0 ? -errno : copy_contents(from, to);
	char name[16];

	name_copy(kept->copy, name);
	if (r == 0 && renameat(journal->store, SPARE, journal->store, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(journal->store, SPARE, 0);
	kept->linked &= r < 0;
	return r;
}

static bool link_from(const struct journal *journal, const char *path, unsigned copy)
{
	const char *last;
	AUTO_CLOSE int parent = folder_open_parent(journal->root, path + 1, &last);
	char name[16];

	name_copy(copy, name);
	return parent >= 0 && linkat(parent, last, journal->store, name, 0) == 0;
}

static struct kept_inode *find_inode(const struct journal *journal, const struct stat *status)
{
	struct inode_key key = { status->st_dev, status->st_ino };
	struct kept_inode *kept;

	HASH_FIND(hh, journal->inodes, &key, sizeof(key), kept);
	return kept;
}

/* -EWOULDBLOCK if it takes a copy, and that may not be made now. */
static int keep_file(struct journal *journal, struct journal_entry *entry,
		     const struct stat *status, enum keeping how, bool may_copy)
{
	struct kept_inode *kept = find_inode(journal, status);
	uint64_t bytes = (uint64_t)status->st_blocks * 512;

	if (!kept) {
		struct kept_inode new = { { status->st_dev, status->st_ino },
					  entry->before,
					  journal->copies + 1,
					  .had_one_name = status->st_nlink == 1 };

		if (journal->bytes + bytes > JOURNAL_MOST_BYTES)
			return -EFBIG;
		new.linked = how == KEEP_NAME &&link_from(journal, entry->path, new.copy);

		int r = new.linked ? 0
			: may_copy ? copy_from(journal, journal->root, entry->path + 1, &new)
				   : -EWOULDBLOCK;

		/* A file that cannot be read can still have its mode changed. */
		new.linked |= r == -EACCES &&link_from(journal, entry->path, new.copy);
		if (r < 0 && !new.linked)
			return r;
		kept = memcpy(xcalloc(1, sizeof(new)), &new, sizeof(new));
		HASH_ADD(hh, journal->inodes, key, sizeof(kept->key), kept);
		journal->copies++;
		journal->bytes += bytes;
	}
	entry->before = kept->before;
	entry->copy = kept->copy;
	entry->inode = kept->had_one_name ? 0 : status->st_ino;
	return 0;
}

static void note_failure(struct journal *journal, int r)
{
	journal->unsaved += r < 0;
	journal->error = journal->error ?: -r;
}

/* A file that was kept by a link is about to change under one of its names. */
static bool part_from(struct journal *journal, struct kept_inode *kept, bool may_copy)
{
	char name[16];

	if (!kept || !kept->linked)
		return true;
	name_copy(kept->copy, name);
	if (may_copy)
		copy_from(journal, journal->store, name, kept); /* or its time will give it away */
	return may_copy;
}

bool journal_keep(struct journal *journal, const char *path, enum keeping how, bool may_copy)
{
	struct journal_entry *entry;
	struct stat status;

	HASH_FIND_STR(journal->entries, path, entry);
	if (entry && (how == KEEP_NAME || !journal->inodes))
		return true;

	struct file_state now = journal_look(journal, path, &status);
	bool unreachable = errno == EACCES;

	if (how == KEEP_CONTENTS && !part_from(journal, find_inode(journal, &status), may_copy))
		return false;
	/* Behind a closed folder it only seems to be missing, and the call will fail. */
	if (entry || unreachable)
		return true;
	if (HASH_COUNT(journal->entries) >= MOST_ENTRIES) {
		note_failure(journal, -EFBIG);
		return true;
	}
	entry = xcalloc(1, sizeof(*entry));
	*entry = (struct journal_entry){
		xstrdup(path), now, .changed_ns = timespec_ns(status.st_ctim),
		.link = S_ISLNK(now.mode) ? folder_link(journal->root, path + 1) : NULL
	};

	int r = create(journal);

	if (r == 0 && S_ISREG(now.mode))
		r = keep_file(journal, entry, &status, how, may_copy);
	if (r == -EWOULDBLOCK) {
		journal_entry_free(entry);
		return false;
	}
	HASH_ADD_KEYPTR(hh, journal->entries, entry->path, strlen(path), entry);

	if (journal->lines)
		print_entry(journal, entry, journal->lines);

	int written = journal->lines ? flush(journal->lines) : 0;

	note_failure(journal, r ?: written);
	return true;
}

/* One pass opens one more level. */
void journal_open_folders(struct journal *journal, mode_t rights, struct journal *back)
{
	for (size_t before = SIZE_MAX; before != journal->opened;) {
		before = journal->opened;
		JOURNAL_EACH(entry, journal) {
			mode_t mode =
				entry->closed ? 0 : journal_look(journal, entry->path, NULL).mode;

			if (!S_ISDIR(mode) || (mode & rights) == rights)
				continue;
			if (back)
				journal_keep(back, entry->path, KEEP_NAME, true);
			folder_chmod(journal->root, entry->path + 1, mode | rights);
			entry->closed = mode;
			journal->opened++;
		}
	}
}

static int deepest_first(const struct journal_entry *a, const struct journal_entry *b)
{
	return strcmp(b->path, a->path);
}

void journal_close_folders(struct journal *journal)
{
	if (!journal->opened)
		return;
	HASH_SORT(journal->entries, deepest_first);
	JOURNAL_EACH(entry, journal) {
		if (entry->closed && S_ISDIR(journal_look(journal, entry->path, NULL).mode))
			folder_chmod(journal->root, entry->path + 1, entry->closed);
		entry->closed = 0;
	}
	journal->opened = 0;
}

/* Where a deletion failed, the link would change with the file. */
static void part_from_survivors(struct journal *journal, const bool *wanted)
{
	struct stat status;
	char name[16];

	for (struct kept_inode *kept = journal->inodes; kept; kept = kept->hh.next) {
		name_copy(kept->copy, name);
		if (!wanted[kept->copy])
			unlinkat(journal->store, name, 0);
		else if (kept->had_one_name &&
			 fstatat(journal->store, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
			 status.st_nlink > 1)
			part_from(journal, kept, true);
	}
}

/* A folder stays listed even so, since it may have to be opened to put back what was in it. */
static bool is_as_before(const struct journal_entry *entry, const struct stat *status)
{
	return file_states_equal(&entry->before, &entry->after) && !S_ISDIR(entry->before.mode) &&
	       entry->changed_ns == timespec_ns(status->st_ctim);
}

void journal_end(struct journal *journal)
{
	AUTO_FREE bool *wanted = xcalloc(journal->copies + 1, sizeof(bool));
	struct stat status;
	bool changed = false;

	if (!journal->lines)
		return;
	journal->ended = true;

	AUTO_FCLOSE FILE *out = open_list(journal, JOURNAL_LINES ".new");

	journal_open_folders(journal, S_IXUSR, NULL);
	JOURNAL_EACH(entry, journal) {
		entry->after = journal_look(journal, entry->path, &status);
		if (is_as_before(entry, &status))
			continue;
		changed |= !S_ISDIR(entry->before.mode) || entry->before.mode != entry->after.mode;
		wanted[entry->copy] = true;
		if (out)
			print_entry(journal, entry, out);
	}
	journal_close_folders(journal);
	/* If this fails, the old list stands, as after a kill. */
	if (out && flush(out) == 0 &&
	    renameat(journal->store, JOURNAL_LINES ".new", journal->store, JOURNAL_LINES) == 0)
		part_from_survivors(journal, wanted);
	if (!changed)
		folder_remove(journal->folder);
}
