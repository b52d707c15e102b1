/* `undo on`: each call that would change the project waits until what it changes has been kept. */
#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/judge/git_config.h"
#include "supervisor/resolve/walk.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/undo/store.h"

#define MANY_FILES 20

struct undo {
	const struct plan *plan;
	struct journal *journal;
	int descriptors; /* our own /proc/self/fd */
	/* The call at hand, which is the worker's if it is slow. */
	char from[PATH_MAX], to[PATH_MAX];
	enum keeping how;
	bool swaps;
};

static bool is_wanted(const struct plan *plan)
{
	return plan_value(plan, D_UNDO) == UNDO_ON && plan->cwd_mode == CWD_WRITE;
}

static int prepare(void *state, struct run_context *run, UNUSED struct error *err)
{
	struct undo *undo = state;

	if (run->replay)
		return 0;
	if (!run->can_trap) {
		fputs("limen: calls cannot be trapped here, so this run cannot be undone\n",
		      stderr);
		return 0;
	}
	undo->plan = run->plan;
	undo->journal = journal_new(run->plan->home, run->record->id, run->plan->project, NULL);
	undo->descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC);
	run->traps |= TRAP_CHANGES;
	return 0;
}

static bool is_covered(const struct plan *plan, const char *path)
{
	const struct region *region = path[0] ? plan_region(plan, path) : NULL;

	return region && region->right == RIGHT_WRITE && !region->host &&
	       (path_within(path, plan->project) ||
		(plan->git_folder && path_within(path, plan->git_folder)));
}

static bool keep(const struct undo *undo, const char *path, enum keeping how, bool may_copy)
{
	/* It is small, and limen is about to write it in place. */
	if (git_config_is_gated(undo->plan, path))
		return journal_keep(undo->journal, path, KEEP_CONTENTS, true);
	return !is_covered(undo->plan, path) || journal_keep(undo->journal, path, how, may_copy);
}

/* Returns the mode to close it with again, or 0. */
static mode_t open_folder(const struct journal *journal, const char *path)
{
	mode_t mode = journal_look(journal, path, NULL).mode, needed = S_IRUSR | S_IXUSR;

	if (!S_ISDIR(mode) || (mode & needed) == needed)
		return 0;
	folder_chmod(journal->root, path + 1, mode | needed);
	return mode;
}

/* All that is in a folder leaves one name and takes another, also what its modes hide from us. */
static void keep_moved(const struct undo *undo, const char *from, const char *to)
{
	const struct journal *journal = undo->journal;
	AUTO(folder_clear) struct folder folder = { 0 };

	if (!is_covered(undo->plan, from) || !is_covered(undo->plan, to) || path_within(to, from) ||
	    path_within(from, to) || !S_ISDIR(journal_look(journal, from, NULL).mode))
		return;

	mode_t from_mode = open_folder(journal, from), to_mode = open_folder(journal, to);

	if (folder_read(journal->root, from + 1, &folder) == 0) {
		VEC_EACH(entry, &folder) {
			AUTO_FREE char *old = path_join(from, entry->name);
			AUTO_FREE char *new = path_join(to, entry->name);

			keep(undo, old, KEEP_CONTENTS, true);
			keep(undo, new, KEEP_CONTENTS, true);
			if (S_ISDIR(entry->status.st_mode))
				keep_moved(undo, old, new);
		}
	}
	if (from_mode)
		folder_chmod(journal->root, from + 1, from_mode);
	if (to_mode)
		folder_chmod(journal->root, to + 1, to_mode);
}

static void keep_slowly(void *state)
{
	const struct undo *undo = state;

	keep(undo, undo->from, undo->how, true);
	keep(undo, undo->to, undo->swaps ? KEEP_CONTENTS : KEEP_NAME, true);
	keep_moved(undo, undo->from, undo->to);
	if (undo->swaps)
		keep_moved(undo, undo->to, undo->from);
}

/* The kernel finds the folder in one lookup, and names it. That does not do for what leads through
 * /proc, or for a link at the end that is followed. *mode becomes that of what is there, or 0. */
static bool resolve_quickly(const struct undo *undo, int root, struct call_path named, bool follow,
			    char path[PATH_MAX], mode_t *mode)
{
	AUTO_FREE char *whole = path_join(named.base, named.name);
	char *slash = strrchr(whole, '/'), number[16];
	struct stat status = { 0 };

	if (whole[0] != '/' || strspn(slash + 1, ".") == strlen(slash + 1))
		return false;
	*slash = '\0';

	AUTO_CLOSE int folder = folder_open_in_root(root, whole, O_PATH | O_DIRECTORY);

	snprintf(number, sizeof(number), "%d", folder);

	ssize_t length = readlinkat(undo->descriptors, number, path, PATH_MAX);

	if (length < 2 || (size_t)length + 1 + strlen(slash + 1) >= PATH_MAX)
		return false;
	stpcpy(stpcpy(path + length, "/"), slash + 1);
	if (follow || path_within(path, undo->plan->project))
		fstatat(folder, slash + 1, &status, AT_SYMLINK_NOFOLLOW);
	*mode = status.st_mode;
	return !follow || !S_ISLNK(*mode);
}

/* With no cache, since only some sensors would keep one true. Returns true only if something is
 * there. path is left empty if the name leads to nothing of ours. */
static bool resolve(const struct undo *undo, const struct run_context *run, const struct trap *trap,
		    struct call_path named, bool follow, char path[PATH_MAX])
{
	int root = run->sandbox->fds[READY_ROOT];
	mode_t mode;

	if (resolve_quickly(undo, root, named, follow, path, &mode))
		return mode;

	struct walk_request request = { .files = files_new(root),
					.thread = trap->thread,
					.fresh = true,
					.path = named,
					.end = follow ? WALK_FOLLOW : WALK_NAME };
	struct walk_result result;

	stpcpy(path, walk_path(&request, &result) == WALK_RESOLVED ? result.path : "");
	files_free(request.files);
	return false;
}

static bool on_trapped(void *state, struct run_context *run, const struct trapped_call *trapped)
{
	struct undo *undo = state;
	struct decoded_call decoded;
	const struct call *call = &decoded.call;

	if (!undo->journal || !trapped->row || !kind_may_change_files(trapped->row->kind) ||
	    (trapped->row->kind == KIND_OPEN &&
	     !(trapped->arguments[trapped->row->flags] & OPEN_CHANGES)) ||
	    decode_call(trapped, &decoded) != 0)
		return false;

	enum call_kind kind = call->kind;
	bool opens = kind == KIND_OPEN;
	bool follow = opens ? !(call->flags & (O_NOFOLLOW | O_EXCL))
		      : kind == KIND_LINK
			      ? call->flags & AT_SYMLINK_FOLLOW
			      : kind == KIND_MODIFY && !(call->flags & AT_SYMLINK_NOFOLLOW);

	if (opens && !(call->flags & OPEN_CHANGES))
		return false;
	/* Such a call fails. If the name goes first, the call that takes it has it kept. */
	if (resolve(undo, run, &trapped->trap, call->path, follow, undo->from) &&
	    kind == KIND_MKDIR)
		return false;
	undo->to[0] = '\0';
	if (kind == KIND_RENAME || kind == KIND_LINK)
		resolve(undo, run, &trapped->trap, call->path2, false, undo->to);
	undo->how = kind == KIND_DELETE ? KEEP_NAME : KEEP_CONTENTS;
	undo->swaps = kind == KIND_RENAME && (call->flags & RENAME_EXCHANGE);
	if (undo->swaps ||
	    (kind == KIND_RENAME && is_covered(undo->plan, undo->from) &&
	     S_ISDIR(journal_look(undo->journal, undo->from, NULL).mode)) ||
	    !keep(undo, undo->from, undo->how, false) || !keep(undo, undo->to, KEEP_NAME, false))
		worker_add(&run->worker, keep_slowly, undo);
	return false;
}

static void remark(const struct undo *undo, struct error *err)
{
	const struct journal *journal = undo->journal;
	size_t gone = 0, new = 0;
	bool wrecked = false;

	JOURNAL_EACH(entry, journal) {
		bool of_git = strstr(entry->path, "/.git/");

		wrecked |= entry->before.mode && !entry->after.mode &&
			   plan_is_vital_to_git(undo->plan, entry->path);
		gone += !of_git && S_ISREG(entry->before.mode) && !entry->after.mode;
		new += !of_git && !entry->before.mode &&S_ISREG(entry->after.mode);
	}
	/* Files that were moved, or replaced by as many others, are no loss. */
	if (wrecked || gone >= new + MANY_FILES)
		error_add(err, 0, "the run %s; 'limen undo %s' puts things back",
			  wrecked ? "damaged the git repository" : "deleted many files",
			  journal->id);
	if (journal->unsaved)
		error_add(err, 0,
			  "%zu of the run's changes cannot be undone: %s; 'limen undo --dry-run' "
			  "names them",
			  journal->unsaved,
			  journal->error == EFBIG
				  ? "they are past the limit of 1 GiB and a million paths"
				  : strerror(journal->error));
}

static void finish(void *state, struct run_context *run, struct error *err)
{
	struct undo *undo = state;

	if (!undo->journal || !undo->journal->entries)
		return;
	journal_end(undo->journal);
	remark(undo, err);
	undo_store_prune(run->plan->home);
}

static void close_undo(void *state, UNUSED struct error *err)
{
	struct undo *undo = state;

	if (undo->journal)
		close_slot(&undo->descriptors);
	journal_free(undo->journal);
}

const struct feature undo_feature = {
	.size = sizeof(struct undo),
	.wanted = is_wanted,
	.prepare = prepare,
	.trapped = on_trapped,
	.finish = finish,
	.close = close_undo,
};
