#include "supervisor/changes/takeover.h"

#include <string.h>

#include "common/base/path.h"
#include "supervisor/changes/draft.h"
#include "supervisor/changes/land.h"

static int check_change(const struct plan *plan, const struct pending *pending,
			const struct change *change, struct error *err)
{
	AUTO_FREE char *path = path_join(plan->project, change->path);

	if (change->state == CHANGE_TOO_DEEP)
		return fail(err, ENAMETOOLONG,
			    "cannot continue %s: it holds a path of over %d bytes; apply the rest",
			    pending->id, CHANGE_PATH_MAX);
	if (strlen(plan_region(plan, path)->path) > strlen(plan->project))
		return fail(
			err, EINVAL,
			"cannot continue %s: it changed %s, which this policy keeps apart; give "
			"the options that it had, or apply that path first",
			pending->id, change->path);
	return 0;
}

int takeover_open(const struct plan *plan, const char *run, struct takeover *ret, struct error *err)
{
	AUTO_FREE char *folder = NULL;
	int r = pending_find(run, plan->project, &folder, err);

	r = r ?: pending_open(folder, &ret->pending, err);
	if (r < 0)
		return r;

	const struct pending *pending = ret->pending;

	if (strcmp(pending->project, plan->project) != 0)
		return fail(err, EINVAL, "%s ran in %s; continue it from there", pending->id,
			    pending->project);
	if (land_is_half_done(pending))
		return fail(err, EBUSY, "an apply stopped half way; finish with 'limen apply %s'",
			    pending->id);
	r = draft_sweep(pending);
	if (r < 0)
		return fail_errno(err, -r, "cannot remove what an apply left in %s", plan->project);
	r = changes_find(pending, &ret->changes, err);
	if (r == 0)
		held_repositories_find(pending, &ret->changes, &ret->repositories);
	VEC_EACH(change, &ret->changes)
		if (r == 0 && change->round != ROUND_NEVER)
			r = check_change(plan, pending, change, err);
	return r;
}

/* Build tools go by the times. */
static int write_change(const struct pending *into, const struct change *change)
{
	const char *name = path_name(change->path);
	int r = change->mode ? folder_make_parents(into->host, change->path) : 0;
	AUTO_CLOSE int parent = r ?: folder_open_parent(into->host, change->path, &name);
	bool is_folder = S_ISDIR(change_subject(change));
	struct stat status;

	if (parent < 0)
		return change->mode ? parent : 0;
	if (is_folder && change->mode && folder_stat(parent, name, &status) == 0 &&
	    S_ISDIR(status.st_mode))
		return folder_permit(parent, name, change_permissions(change->mode));
	/* A folder stays if the host has put something into it. */
	if (unlinkat(parent, name, is_folder && !change->mode ? AT_REMOVEDIR : 0) < 0 &&
	    errno != ENOENT && errno != ENOTEMPTY)
		return -errno;
	if (!change->mode)
		return 0;
	return draft_write(into, change, change->path, NULL)
		       ?: folder_stat(into->written, change->path, &status)
		       ?: utimensat(parent, name, (struct timespec[]){ status.st_atim, status.st_mtim },
				    AT_SYMLINK_NOFOLLOW) < 0
			  ? -errno
			  : 0;
}

/* The new baseline has the host's later file, which must not pass for the one that a run saw. */
static void keep_conflicts(const struct changes *changes, struct baseline *baseline)
{
	AUTO_JSON json_t *conflicts = must_alloc(json_object());

	VEC_EACH(change, changes)
		if (change->state == CHANGE_CONFLICT && change->round != ROUND_NEVER)
			json_object_set_new_nocheck(conflicts, change->path, json_true());
	VEC_EACH(entry, baseline)
		if (json_object_del(conflicts, entry->path) == 0)
			entry->changed_ns = entry->modified_ns = 0;
	VEC_EACH(change, changes)
		if (change->old && !change->of_git && json_object_del(conflicts, change->path) == 0)
			VEC_PUSH(baseline, { xstrdup(change->path), .mode = change->old->mode });
}

int takeover_write(const struct takeover *takeover, int tree, struct baseline *baseline,
		   struct error *err)
{
	struct pending into = *takeover->pending;

	into.host = tree;
	VEC_EACH(change, &takeover->changes) {
		int r = change->round != ROUND_NEVER && change_can_land(change)
				? write_change(&into, change)
				: 0;

		if (r < 0)
			return fail_errno(
				err, -r,
				"cannot continue %s, whose changes stay as they are: '%s' "
				"does not fit the project",
				into.id, change->path);
	}
	keep_conflicts(&takeover->changes, baseline);
	return 0;
}

void takeover_finish(struct takeover *takeover, int lock, struct error *err)
{
	if (takeover->pending && syncfs(lock) < 0)
		error_add(err, errno, "the changes of %s are kept too, since the disk failed",
			  takeover->pending->id);
	else if (takeover->pending)
		pending_remove(takeover->pending->folder, err);
}

void takeover_clear(struct takeover *takeover)
{
	held_repositories_clear(&takeover->repositories);
	changes_clear(&takeover->changes);
	pending_free(TAKE(takeover->pending));
}
