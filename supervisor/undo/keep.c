/* `undo on`: each call that would change the project waits until what it changes has been kept. */
#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/judge/git_config.h"
#include "supervisor/resolve/changing.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/undo/store.h"

#define MANY_FILES 20

struct undo {
	const struct plan *plan;
	struct journal *journal;
	bool struck_git; /* a call was to delete a vital part, which `git init` may have made anew
			  */
	/* The call at hand, which is the worker's if it is slow. */
	const struct changing_call *call;
	enum keeping how;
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
	undo->journal = journal_new(run->plan->home, run->record->id, run->plan->project,
				    run->plan->git_folder, NULL);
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

/* All that is in a folder leaves one name and takes another, also what its modes hide from us. */
static void keep_moved(const struct undo *undo, const char *from, const char *to)
{
	const struct journal *journal = undo->journal;
	AUTO(folder_clear) struct folder folder = { 0 };

	if (!is_covered(undo->plan, from) || !is_covered(undo->plan, to) || path_within(to, from) ||
	    path_within(from, to) || !S_ISDIR(journal_look(journal, from, NULL).mode))
		return;

	mode_t from_mode = folder_unlock(journal->root, from + 1);
	mode_t to_mode = folder_unlock(journal->root, to + 1);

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
	const struct changing_call *call = undo->call;

	keep(undo, call->from, undo->how, true);
	keep(undo, call->to, call->swaps ? KEEP_CONTENTS : KEEP_NAME, true);
	keep_moved(undo, call->from, call->to);
	if (call->swaps)
		keep_moved(undo, call->to, call->from);
}

static bool on_trapped(void *state, struct run_context *run, const struct trapped_call *trapped)
{
	struct undo *undo = state;

	if (!undo->journal || !trapped->changing)
		return false;

	const struct changing_call *call = undo->call = trapped->changing;
	enum call_kind kind = call->kind;

	undo->plan = run->plan; /* a grant may have made more of the project writable */
	undo->struck_git |= kind == KIND_DELETE && plan_is_vital_to_git(undo->plan, call->from);
	undo->how = kind == KIND_DELETE ? KEEP_NAME : KEEP_CONTENTS;
	if (call->swaps ||
	    (kind == KIND_RENAME && is_covered(undo->plan, call->from) &&
	     S_ISDIR(journal_look(undo->journal, call->from, NULL).mode)) ||
	    !keep(undo, call->from, undo->how, false) || !keep(undo, call->to, KEEP_NAME, false))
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
			   (plan_is_vital_to_git(undo->plan, entry->path) ||
			    (undo->struck_git && path_within(entry->path, journal->git)));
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
	journal_free(((struct undo *)state)->journal);
}

const struct feature undo_feature = {
	.size = sizeof(struct undo),
	.wanted = is_wanted,
	.prepare = prepare,
	.trapped = on_trapped,
	.finish = finish,
	.close = close_undo,
};
