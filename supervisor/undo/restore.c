/* The project is as a run left it, so no link in it is followed. */
#include "supervisor/undo/restore.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/changes/copy.h"
#include "supervisor/changes/git_state.h"

/* After a kill, the last line of the journal is all that tells when the run ended. */
#define GRACE_NS (2 * (int64_t)NS_PER_SECOND)

static bool same_kind(mode_t a, mode_t b)
{
	return (a & S_IFMT) == (b & S_IFMT);
}

static bool has_old_contents(const struct journal *journal, const struct journal_entry *entry)
{
	AUTO_FREE char *link = entry->link ? folder_link(journal->root, entry->path + 1) : NULL;

	if (!S_ISREG(entry->before.mode))
		return !link || strcmp(link, entry->link) == 0;

	AUTO_CLOSE int old = journal_open_copy(journal, entry);
	AUTO_CLOSE int new = folder_open(journal->root, entry->path + 1, O_RDONLY | O_NONBLOCK);
	static char left[1 << 16], right[1 << 16];
	ssize_t size;

	while ((size = read(old, left, sizeof(left))) > 0)
		if (read(new, right, sizeof(right)) != size ||
		    memcmp(left, right, (size_t)size) != 0)
			return false;
	return true;
}

static bool is_changed_since(const struct journal *journal, const struct journal_entry *entry,
			     const struct file_state *now)
{
	const struct file_state *before = &entry->before, *after = &entry->after;

	if (!journal->ended)
		return now->modified_ns > journal->ended_ns + GRACE_NS;
	/* An interrupted undo may have cleared the place, or left a folder open. */
	if (!now->mode && !same_kind(before->mode, after->mode))
		return false;
	if (S_ISDIR(now->mode) && (now->mode == (after->mode | S_IRWXU) ||
				   (S_ISDIR(before->mode) && now->mode == (S_IFDIR | S_IRWXU))))
		return false;
	return !file_states_equal(now, after);
}

/* A copy that is a link may have been written through another name. */
static bool is_kept(const struct journal *journal, const struct journal_entry *entry)
{
	AUTO_FREE char *copy = xasprintf("%s/%u", journal->folder, entry->copy);
	struct stat status;

	if (!S_ISREG(entry->before.mode))
		return !entry->before.mode || entry->link || S_ISDIR(entry->before.mode) ||
		       S_ISFIFO(entry->before.mode);
	return lstat(copy, &status) == 0 && S_ISREG(status.st_mode) &&
	       status.st_size == entry->before.size &&
	       (status.st_nlink == 1 || timespec_ns(status.st_mtim) == entry->before.modified_ns);
}

static struct journal_entry *entry_for(const struct journal *journal, const char *path)
{
	struct journal_entry *entry;

	HASH_FIND_STR(journal->entries, path, entry);
	return entry;
}

/* No commit depends on these. `git status` and an idle fetch write the first two, and limen itself
 * the others. */
static bool is_incidental(const char *name)
{
	static const char *const patterns[] = { "index", "FETCH_HEAD", "hooks", "*.refused-*" };

	ARRAY_EACH(pattern, patterns)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

/* Whether anything but the run has written in a git folder since the run began. */
static bool was_used_by_others(const struct journal *journal, const char *path, bool in_refs)
{
	AUTO(folder_clear) struct folder folder = { 0 };

	if (folder_read(journal->root, path + 1, &folder) < 0)
		return false;
	VEC_EACH(found, &folder) {
		AUTO_FREE char *file = path_join(path, found->name);
		const struct journal_entry *entry = entry_for(journal, file);
		struct file_state now = journal_look(journal, file, NULL);
		bool foreign = entry ? !file_states_equal(&now, &entry->before) &&
					       is_changed_since(journal, entry, &now)
				     : now.modified_ns >= journal->began_ns;

		/* A bare repository may hold its worktrees. */
		if (!in_refs && (is_incidental(found->name) || file_mode(file, ".git")))
			continue;
		if (S_ISDIR(now.mode)
			    ? was_used_by_others(journal, file,
						 in_refs || strcmp(found->name, "refs") == 0)
			    : foreign)
			return true;
	}
	return false;
}

/* How much of path is the git folder that it lies in, or is; 0 for none. The project's own may have
 * any name, and may hold the project. */
static size_t git_folder_length(const struct journal *journal, const char *path)
{
	const char *below = path_below(path, journal->project);

	if (journal->git && path_within(path, journal->git) &&
	    !(below && path_within(journal->project, journal->git)))
		return strlen(journal->git);

	const char *rest = below ?: path, *at = strstr(rest, ".git/");

	return at			      ? (size_t)(at - path) + strlen(".git")
	       : text_ends_with(rest, ".git") ? strlen(path)
					      : 0;
}

/* Also those of submodules and LFS, but no branch or worktree with such a name. */
static bool is_object(const char *file)
{
	static const char *const patterns[] = { "*/objects/[0-9a-f][0-9a-f]", "*/objects/pack",
						"*/objects/info" };

	if (strstr(file, "/refs/"))
		return false;
	ARRAY_EACH(pattern, patterns)
		if (fnmatch(*pattern, file, FNM_LEADING_DIR) == 0)
			return true;
	return text_ends_with(file, "/objects");
}

/* git gives a new time to an object that it would have written, and may pack it later. */
static bool was_only_touched(const struct journal *journal, const struct reversal *one)
{
	const struct journal_entry *entry = one->entry;
	const struct file_state *left = one->now.mode ? &one->now : &entry->after;

	return S_ISREG(left->mode) && left->mode == entry->before.mode &&
	       left->size == entry->before.size &&
	       (!one->now.mode || has_old_contents(journal, entry));
}

/* Refs, the index and objects only make sense together, and others' commits may build on the run's.
 * So where git has been used, all stays but what the run took from `objects`. Forced or in part,
 * the rest goes back, but no object is removed. */
static void spare_repositories(const struct journal *journal, struct reversals *all, bool force,
			       bool partly)
{
	AUTO_FREE char *folder = NULL;
	bool used = false, any_used = false;

	VEC_EACH(one, all) {
		const struct journal_entry *entry = one->entry;
		size_t length = git_folder_length(journal, entry->path);

		if (!length || one->state == REVERSAL_NOT_KEPT)
			continue;
		if (!folder || !path_within(entry->path, folder)) {
			free(folder);
			folder = xstrndup(entry->path, length);
			any_used |= used = was_used_by_others(journal, folder, false);
		}

		bool object = is_object(entry->path + length);

		if (object &&
		    (entry->before.mode ? used && was_only_touched(journal, one) : used || partly))
			one->state = REVERSAL_GIT_NEEDS_IT;
		else if (!object && used && !force)
			one->state = REVERSAL_GIT_IN_USE;
		else if (!used && text_ends_with(entry->path, "/index"))
			one->state = REVERSAL_DUE;
	}
	/* A worktree or submodule points into such a folder. */
	VEC_EACH(one, all)
		if (any_used && !force && S_ISREG(one->now.mode) &&
		    text_ends_with(one->entry->path, "/.git"))
			one->state = REVERSAL_GIT_IN_USE;
}

/* A slash sorts first, so that a folder comes right before what is in it. */
static int by_path(const void *a, const void *b)
{
	const char *left = ((const struct reversal *)a)->entry->path;
	const char *right = ((const struct reversal *)b)->entry->path;

	while (*left && *left == *right)
		left++, right++;
	return (*left == '/' ? 1 : (unsigned char)*left * 2) -
	       (*right == '/' ? 1 : (unsigned char)*right * 2);
}

/* A named file needs the folders that it was in. */
static bool is_named(const struct strings *named, const struct journal_entry *entry)
{
	VEC_EACH(name, named)
		if (path_within(entry->path, *name) ||
		    (S_ISDIR(entry->before.mode) && path_within(*name, entry->path)))
			return true;
	return !named->count;
}

struct reversals reversals_find(const struct journal *journal, const struct strings *named,
				bool force)
{
	struct reversals all = { 0 };

	JOURNAL_EACH(entry, journal) {
		struct reversal one = { entry, journal_look(journal, entry->path, NULL),
					REVERSAL_DUE, 0 };
		bool timeless = entry->link || S_ISFIFO(one.now.mode);

		if (!is_named(named, entry))
			continue;
		if (one.now.mode == entry->before.mode &&
		    (timeless || file_states_equal(&one.now, &entry->before)) &&
		    has_old_contents(journal, entry))
			continue;
		if (!is_kept(journal, entry))
			one.state = REVERSAL_NOT_KEPT;
		else if (!force && is_changed_since(journal, entry, &one.now))
			one.state = REVERSAL_CHANGED_SINCE;
		VEC_PUSH(&all, one);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_path);
	spare_repositories(journal, &all, force, named->count);
	return all;
}

static int fill(const struct journal *journal, const struct journal_entry *entry, int to)
{
	int64_t ns = entry->before.modified_ns, second = NS_PER_SECOND,
		rest = (ns % second + second) % second;
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { (ns - rest) / second, rest } };
	AUTO_CLOSE int from = journal_open_copy(journal, entry);

	if (from == -EACCES) {
		AUTO_FREE char *name = xasprintf("%u", entry->copy);

		folder_chmod(journal->store, name, entry->before.mode | S_IRUSR);
		from = journal_open_copy(journal, entry);
	}

	int r = from < 0 ? from : copy_contents(from, to);

	return r
		       ?: fchmod(to, entry->before.mode & 07777) < 0 || futimens(to, times) < 0
			  ? -errno
			  : 0;
}

/* Written in full under another name, so that a kill leaves the old or the new. */
static int put_back(const struct journal *journal, const struct journal_entry *entry, int parent,
		    const char *name)
{
	AUTO_FREE char *draft = xasprintf(".limen-undo-%s", journal->id);
	int r = 0;

	unlinkat(parent, draft, 0);
	if (S_ISREG(entry->before.mode)) {
		AUTO_CLOSE int to =
			openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		r = to < 0 ? -errno : fill(journal, entry, to);
	} else if (entry->link ? symlinkat(entry->link, parent, draft) < 0
			       : mkfifoat(parent, draft, 0) < 0 ||
					 folder_chmod(parent, draft, entry->before.mode) < 0) {
		r = -errno;
	}
	if (r == 0 && renameat(parent, draft, parent, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(parent, draft, 0);
	return r;
}

/* A file with several names was changed under all of them, and is so changed back. */
static bool is_shared(const struct journal *journal, const struct journal_entry *entry)
{
	AUTO_FREE char *copy = xasprintf("%s/%u", journal->folder, entry->copy);
	struct stat now, kept;

	journal_look(journal, entry->path, &now);
	return entry->inode && now.st_ino == entry->inode && now.st_nlink > 1 &&
	       lstat(copy, &kept) == 0 && kept.st_ino != now.st_ino;
}

/* The user may have removed a folder that the run emptied, as `git gc` does. */
static int open_parent(const struct journal *journal, const char *path, struct journal *back,
		       const char **name)
{
	int parent = folder_open_parent(journal->root, path + 1, name);

	if (parent != -ENOENT || !journal_look(journal, journal->project, NULL).mode)
		return parent;

	AUTO_FREE char *folder = path_parent(path);

	for (; folder[1] && !journal_look(journal, folder, NULL).mode; path_climb(&folder))
		journal_keep(back, folder, KEEP_NAME, true);
	return folder_make_parents(journal->root, path + 1)
		       ?: folder_open_parent(journal->root, path + 1, name);
}

static int restore(const struct journal *journal, const struct reversal *one, struct journal *back)
{
	const struct journal_entry *entry = one->entry;
	const char *name;
	AUTO_CLOSE int parent = open_parent(journal, entry->path, back, &name);
	bool shared = is_shared(journal, entry);

	if (parent < 0)
		return parent;
	journal_keep(back, entry->path, shared ? KEEP_CONTENTS : KEEP_NAME, true);
	if (S_ISDIR(entry->before.mode))
		return S_ISDIR(one->now.mode) || mkdirat(parent, name, S_IRWXU) == 0 ? 0 : -errno;
	if (!shared)
		return put_back(journal, entry, parent, name);
	folder_chmod(parent, name, S_IRUSR | S_IWUSR);

	AUTO_CLOSE int to = folder_open(parent, name, O_WRONLY | O_TRUNC);

	return to < 0 ? to : fill(journal, entry, to);
}

/* What is in the way goes first: a new path, or a folder where a file was, or the reverse. */
static int clear(const struct journal *journal, const struct reversal *one, struct journal *back)
{
	mode_t before = one->entry->before.mode, now = one->now.mode;
	const char *name;

	if (!now || (before && S_ISDIR(before) == S_ISDIR(now)))
		return 0;

	AUTO_CLOSE int parent = folder_open_parent(journal->root, one->entry->path + 1, &name);

	journal_keep(back, one->entry->path, KEEP_NAME, true);
	return parent < 0						     ? parent
	       : unlinkat(parent, name, S_ISDIR(now) ? AT_REMOVEDIR : 0) < 0 ? -errno
									     : 0;
}

static void note(struct reversal *one, int r)
{
	if (r < 0)
		*one = (struct reversal){ one->entry, one->now,
					  r == -ENOTEMPTY ? REVERSAL_CHANGED_SINCE
							  : REVERSAL_FAILED,
					  -r };
}

static json_t *read_packed_refs(int fd)
{
	AUTO_JSON json_t *state = must_alloc(json_object());

	git_state_add(state, "packed-refs", fd);
	return git_state_refs(state);
}

static int write_loose_ref(const struct journal *journal, const char *path, const char *id,
			   struct journal *back)
{
	AUTO_FREE char *draft = xasprintf(".limen-undo-%s", journal->id),
		       *line = xasprintf("%s\n", id);
	const char *name;
	AUTO_CLOSE int parent = open_parent(journal, path, back, &name);

	if (parent < 0)
		return parent;
	journal_keep(back, path, KEEP_NAME, true);
	unlinkat(parent, draft, 0);

	AUTO_CLOSE int fd = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int r = fd < 0 ? -errno : file_write_fd(fd, line, strlen(line));

	return r ?: renameat(parent, draft, parent, name) < 0 ? -errno : 0;
}

/* A later `git gc` has moved refs that the run never touched into packed-refs, which is about to
 * be forced back. They get their own files again. */
static int unpack_refs(const struct journal *journal, const struct journal_entry *packed,
		       struct journal *back)
{
	AUTO_CLOSE int old_fd = packed->copy ? journal_open_copy(journal, packed) : -1;
	AUTO_CLOSE int new_fd = folder_open(journal->root, packed->path + 1, O_RDONLY | O_NONBLOCK);
	AUTO_JSON json_t *old = read_packed_refs(old_fd), *new = read_packed_refs(new_fd);
	AUTO_FREE char *folder = path_parent(packed->path);
	const char *ref;
	json_t *id;
	int r = 0;

	json_object_foreach(new, ref, id) {
		AUTO_FREE char *path = path_join(folder, ref);

		if (r == 0 && !json_equal(id, json_object_get(old, ref)) &&
		    !entry_for(journal, path) && !journal_look(journal, path, NULL).mode)
			r = write_loose_ref(journal, path, json_string_value(id), back);
	}
	return r;
}

void reversals_apply(struct journal *journal, struct reversals *all, struct journal *back)
{
	VEC_EACH(one, all)
		if (one->state == REVERSAL_DUE &&
		    text_ends_with(one->entry->path, "/packed-refs") &&
		    git_folder_length(journal, one->entry->path) &&
		    is_changed_since(journal, one->entry, &one->now))
			note(one, unpack_refs(journal, one->entry, back));
	for (size_t i = all->count; i-- > 0;)
		if (all->items[i].state == REVERSAL_DUE)
			note(&all->items[i], clear(journal, &all->items[i], back));
	VEC_EACH(one, all)
		if (one->state == REVERSAL_DUE && one->entry->before.mode)
			note(one, restore(journal, one, back));
	VEC_EACH(one, all) {
		if (one->state != REVERSAL_DUE)
			continue;
		one->state = REVERSAL_DONE;
		if (S_ISDIR(one->entry->before.mode)) {
			one->entry->closed = one->entry->before.mode;
			journal->opened++;
		}
	}
	journal_close_folders(journal);
}
