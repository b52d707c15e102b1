/* All that needs room or time comes first, as drafts, and leaves the project's own files alone.
 * After that there are only renames and removals. */
#include "supervisor/changes/land.h"

#include <signal.h>
#include <string.h>

#include "supervisor/changes/draft.h"
#include "supervisor/changes/journal.h"
#include "supervisor/changes/steps.h"

/* In the order of landing. No order of those between the first and the last is safe at every
 * point (think of two files that trade names), so JOURNAL_HALF_APPLIED covers them. */
enum phase {
	PHASE_ADD,
	PHASE_REPLACE,
	PHASE_MAKE_WAY,
	PHASE_TAKE_PLACE,
	PHASE_DELETE
};

static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

struct landing {
	const struct pending *pending;
	struct steps steps;
	bool force;
	sigset_t put_off;
	json_t *half_applied;
};

static void landing_clear(struct landing *landing)
{
	steps_clear(&landing->steps);
	json_decref(landing->half_applied);
	sigprocmask(SIG_UNBLOCK, &landing->put_off, NULL);
}

static void put_off_signals(struct landing *landing)
{
	struct sigaction action;
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	sigemptyset(&landing->put_off);
	ARRAY_EACH(ending, endings)
		if (!sigismember(&blocked, *ending) && sigaction(*ending, NULL, &action) == 0 &&
		    action.sa_handler != SIG_IGN)
			sigaddset(&landing->put_off, *ending);
	sigprocmask(SIG_BLOCK, &landing->put_off, NULL);
}

static bool is_interrupted(const struct landing *landing)
{
	sigset_t waiting;

	sigpending(&waiting);
	sigandset(&waiting, &waiting, &landing->put_off);
	return !sigisemptyset(&waiting);
}

static int look(const struct landing *landing, const struct step *step, struct stat *ret)
{
	int r = folder_stat(landing->pending->host, step->change->path, ret);

	if (r < 0)
		*ret = (struct stat){ 0 };
	return r == -ENOENT || r == -ENOTDIR || r == -ELOOP ? 0 : r;
}

/* Drafting takes time, in which an editor may have saved. */
static bool is_as_found(const struct landing *landing, const struct step *step)
{
	const struct stat *found = &step->found;
	struct stat now;

	if (landing->force)
		return true;
	if (look(landing, step, &now) < 0 || now.st_mode != found->st_mode)
		return false;
	/* Our own removal of one hard link stamps the others. */
	return S_ISDIR(now.st_mode) ||
	       (now.st_ino == found->st_ino && now.st_size == found->st_size &&
		timespec_ns(now.st_mtim) == timespec_ns(found->st_mtim) &&
		(found->st_nlink > 1 || timespec_ns(now.st_ctim) == timespec_ns(found->st_ctim)));
}

static void fail_step(struct landing *landing, struct step *step, int r)
{
	if (r == -ESTALE)
		step->change->state = CHANGE_CONFLICT;
	steps_stop(&landing->steps, step, r == -ESTALE ? 0 : -r);
}

/* Finds what would fail later, when others have gone ahead on the strength of it. */
static int check(const struct landing *landing, struct step *step)
{
	AUTO(folder_clear) struct folder folder = { 0 };
	struct change *change = step->change;
	int r = look(landing, step, &step->found);
	mode_t found = step->found.st_mode;

	if (r < 0 || step->stopped)
		return r;
	change->state = change_assess(landing->pending, change);
	if (change->state == CHANGE_CONFLICT && !landing->force && !change->overwrites)
		return -ESTALE;
	if (change->state == CHANGE_DONE || !found)
		return 0;
	if (change->mode && !step->twin && S_ISDIR(change->mode) != S_ISDIR(found))
		return S_ISDIR(found) ? -EISDIR : -ENOTDIR;
	if (change->mode || !S_ISDIR(found))
		return 0;
	return folder_read(landing->pending->host, change->path, &folder)
		       ?: (folder.count > step->children ? -ENOTEMPTY : 0);
}

/* A new folder is drafted with all that it holds, and lands in one rename. */
static bool is_inside_draft(const struct step *step)
{
	return step->parent && step->parent->draft;
}

static int name_drafts(struct landing *landing)
{
	AUTO(strings_clear) struct strings tops = { 0 };

	VEC_EACH(step, &landing->steps) {
		const struct change *change = step->change;

		if (!step_is_due(step) || !change->mode)
			continue;
		if (is_inside_draft(step)) {
			step->draft =
				xasprintf("%s%s", step->parent->draft, strrchr(change->path, '/'));
		} else {
			step->draft = draft_name(change->path);
			strings_add(&tops, step->draft);
		}
	}
	return journal_add(landing->pending, JOURNAL_DRAFTS, &tops);
}

static int write_draft(struct landing *landing, struct step *step)
{
	bool replaces = step->found.st_mode && !step->twin;
	int r = is_inside_draft(step) && step->parent->change->error
			? -step->parent->change->error
			: draft_write(landing->pending, step->change, step->draft,
				      replaces ? &step->found : NULL);

	if (r == 0)
		return 0;
	fail_step(landing, step, r);
	return draft_remove(landing->pending, step->draft);
}

/* The folder is there already. Its new mode may be what lets drafts in. */
static void permit_folder(struct landing *landing, struct step *step)
{
	struct change *change = step->change;
	int r = folder_permit(landing->pending->host, change->path,
			      change_permissions(change->mode));

	if (r < 0)
		fail_step(landing, step, r);
	else
		change->state = CHANGE_DONE;
}

/* If this fails, nothing may land: a drafted folder could hold half of a file. */
static int prepare(struct landing *landing)
{
	struct steps *steps = &landing->steps;

	VEC_EACH(step, steps) {
		int r = check(landing, step);

		if (r < 0)
			fail_step(landing, step, r);
		if (step_is_due(step) && S_ISDIR(step->change->mode) &&
		    S_ISDIR(step->found.st_mode))
			permit_folder(landing, step);
	}
	steps_settle(steps);

	int r = name_drafts(landing);

	VEC_EACH(step, steps)
		if (r == 0 && step->draft)
			r = is_interrupted(landing) ? -EINTR : write_draft(landing, step);
	if (r < 0)
		return r;
	VEC_EACH(step, steps)
		if (step_is_due(step) && !is_as_found(landing, step))
			fail_step(landing, step, -ESTALE);
	steps_settle(steps);
	VEC_EACH(step, steps)
		if (r == 0 && step->stopped && step->draft)
			r = draft_remove(landing->pending, step->draft);
	return r ?: is_interrupted(landing) ? -EINTR : 0;
}

/* A folder that the host has filled may stay. */
static int pass_gate(const struct landing *landing, const struct landing_order *order)
{
	if (!order->gate)
		return 0;
	VEC_EACH(step, &landing->steps)
		if (step->stopped && step->change->error != ENOTEMPTY &&
		    !S_ISDIR(step->found.st_mode))
			return -(step->change->error ?: EBUSY);
	return order->gate(order->context);
}

static enum phase phase_of(const struct step *step)
{
	if (step->change->mode && step->twin)
		return PHASE_TAKE_PLACE;
	if (step->change->mode)
		return step->found.st_mode ? PHASE_REPLACE : PHASE_ADD;
	while (step->parent)
		step = step->parent;
	return step->twin ? PHASE_MAKE_WAY : PHASE_DELETE;
}

static int commit_step(const struct landing *landing, const struct step *step)
{
	const struct change *change = step->change;
	bool way_was_made = change->mode && step->twin;
	const char *name;
	AUTO_CLOSE int parent = folder_open_parent(landing->pending->host, change->path, &name);

	if (parent < 0)
		return parent;
	if (!way_was_made && !is_as_found(landing, step))
		return -ESTALE;
	if (!change->mode)
		return unlinkat(parent, name, S_ISDIR(change->old->mode) ? AT_REMOVEDIR : 0) < 0
			       ? -errno
			       : 0;

	const char *draft = step->draft + (name - change->path);
	unsigned flags = landing->force || phase_of(step) == PHASE_REPLACE ? 0 : RENAME_NOREPLACE;

	if (renameat2(parent, draft, parent, name, flags) == 0)
		return 0;
	/* NFS takes no flags. */
	if (errno == EINVAL && renameat(parent, draft, parent, name) == 0)
		return 0;
	return errno == EEXIST ? -ESTALE : -errno;
}

/* Returns whether any landed. */
static bool commit(struct landing *landing, enum phase phase)
{
	bool any = false;

	VEC_EACH(step, &landing->steps) {
		if (!step_is_due(step))
			continue;
		if (is_inside_draft(step)) {
			if (step->parent->change->state == CHANGE_DONE)
				step->change->state = CHANGE_DONE;
			continue;
		}
		if (phase_of(step) != phase)
			continue;

		int r = commit_step(landing, step);

		if (r == 0) {
			step->change->state = CHANGE_DONE;
			any = true;
		} else {
			fail_step(landing, step, r);
			steps_settle(&landing->steps);
		}
	}
	return any;
}

static int commit_all(struct landing *landing)
{
	AUTO(strings_clear) struct strings overwriting = { 0 };
	bool began = false;

	commit(landing, PHASE_ADD);
	VEC_EACH(step, &landing->steps)
		if (step_is_due(step) && step->change->mode && !is_inside_draft(step))
			strings_add(&overwriting, step->change->path);

	int r = journal_add(landing->pending, JOURNAL_HALF_APPLIED, &overwriting);

	if (r < 0)
		return r;
	for (enum phase phase = PHASE_REPLACE; phase < PHASE_DELETE; phase++)
		began |= commit(landing, phase);
	VEC_EACH(path, &overwriting)
		if (began)
			json_object_set_new_nocheck(landing->half_applied, *path, json_true());
	commit(landing, PHASE_DELETE);
	return 0;
}

/* While an apply is half done its drafts stay, as the project's only copies. */
static int tidy(const struct landing *landing)
{
	VEC_EACH(step, &landing->steps)
		if (step->change->mode && step->change->state != CHANGE_DONE &&
		    json_object_get(landing->half_applied, step->change->path))
			return 0;
	return journal_remove(landing->pending, JOURNAL_HALF_APPLIED)
		       ?: draft_sweep(landing->pending);
}

static int flush(int top)
{
	AUTO_CLOSE int fd = folder_open(top, "", O_RDONLY | O_DIRECTORY);

	return fd < 0 ? fd : syncfs(fd) < 0 ? -errno : 0;
}

int land_changes(const struct pending *pending, struct changes *changes,
		 const struct landing_order *order, struct error *err)
{
	AUTO(landing_clear) struct landing landing = { .pending = pending, .force = order->force };

	/* What the run wrote then outlives a power failure, so drafts need no flush of their own.
	 */
	int r = flush(pending->lock);

	put_off_signals(&landing);
	steps_init(&landing.steps, pending, changes, order->round);
	r = r ?: journal_read(pending, JOURNAL_HALF_APPLIED, &landing.half_applied);
	r = r ?: tidy(&landing);
	if (r == 0) {
		r = prepare(&landing) ?: pass_gate(&landing, order) ?: commit_all(&landing);
		r = tidy(&landing) ?: r;
	}
	/* The only other copy is about to go. */
	r = r ?: flush(pending->host);
	return r < 0 ? fail_errno(err, -r, "cannot finish applying; run 'limen apply' again") : 0;
}

bool land_is_half_done(const struct pending *pending)
{
	return faccessat(pending->lock, JOURNAL_HALF_APPLIED, F_OK, 0) == 0 || errno != ENOENT;
}
