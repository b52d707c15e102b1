#include "supervisor/changes/reconcile.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/changes/land.h"

#define HEADS "refs/heads/"
#define STASH "refs/stash"
#define LARGEST_LOG (16 << 20)

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
	return strcmp(git_state_at(a, key), git_state_at(b, key)) == 0;
}

/* An apply that was interrupted may have landed some of ours. */
static bool host_left(const struct held_repository *repository, const char *file)
{
	return same_at(repository->host, repository->base, file) ||
	       same_at(repository->host, repository->ours, file);
}

static bool host_left_all(const struct held_repository *repository)
{
	json_t *const states[] = { repository->base, repository->host }, *text;
	const char *file;

	ARRAY_EACH(state, states)
		json_object_foreach(*state, file, text)
			if (!host_left(repository, file))
				return false;
	return true;
}

/* A ref's name is a path, so `a` rules out `a/b`. */
static bool clashes(json_t *refs, const char *ref)
{
	const char *other;
	json_t *id;

	json_object_foreach(refs, other, id)
		if (strcmp(other, ref) != 0 && (path_within(other, ref) || path_within(ref, other)))
			return true;
	return false;
}

/* Moving a branch under a checkout that has gone its own way would leave half of a commit. */
static bool is_in_use(const struct reconciliation *one, const char *ref)
{
	const struct held_repository *repository = one->repository;
	const char *file;
	json_t *text;

	json_object_foreach(repository->host, file, text) {
		if (strcmp(path_name(file), "HEAD") != 0 ||
		    strcmp(git_state_branch(repository->host, file) ?: "", ref) != 0)
			continue;

		AUTO_FREE char *index = xasprintf("%.*sindex", (int)(path_name(file) - file), file);

		if (strcmp(file, "HEAD") == 0
			    ? one->obstacle != NULL
			    : !host_left(repository, file) || !host_left(repository, index))
			return true;
	}
	return false;
}

static bool is_free(const struct reconciliation *one, const char *ref)
{
	return same_at(one->host, one->base, ref) &&
	       (json_object_get(one->host, ref) || !clashes(one->host, ref)) &&
	       !is_in_use(one, ref) && !(one->stash_apart && text_starts_with(ref, STASH));
}

static const char *find_obstacle(const struct reconciliation *one, bool force)
{
	const struct held_repository *repository = one->repository;
	const char *branch = git_state_branch(repository->ours, "HEAD");

	if (!host_left_all(repository)) {
		if (!host_left(repository, "HEAD"))
			return "the host has checked out something else";
		if ((!same_at(one->host, one->base, "HEAD") &&
		     !same_at(one->host, one->ours, "HEAD")) ||
		    (branch && !same_at(one->host, one->ours, branch) &&
		     (!json_object_get(one->ours, branch) || !is_free(one, branch))))
			return "the host's branch has moved";
		if (!host_left(repository, "index"))
			return "the host has staged other changes";
	}
	VEC_EACH(item, &one->committed)
		if (!force && item->change->state == CHANGE_CONFLICT)
			return "a committed file has changed on the host";
	return NULL;
}

/* The first branch gets limen/RUN, and each other ref limen/RUN-NAME. */
static void divert(struct reconciliation *one, const char *ref, bool *first_taken)
{
	bool is_commit = text_starts_with(ref, HEADS) || strcmp(ref, "HEAD") == 0 ||
			 text_starts_with(ref, STASH);
	bool first = is_commit && !*first_taken;
	const char *kind = is_commit ? HEADS : "refs/tags/";
	AUTO_FREE char *top = xasprintf("%slimen", kind);
	AUTO_FREE char *name =
		xasprintf("%s%c%s%s%s", top, json_object_get(one->host, top) ? '-' : '/',
			  one->pending->id, first ? "" : "-", first ? "" : ref_short_name(ref));

	while (json_object_get(one->host, name) &&
	       strcmp(git_state_at(one->host, name), git_state_at(one->ours, ref)) != 0) {
		AUTO_FREE char *taken = name;

		name = xasprintf("%s+", taken);
	}
	*first_taken |= first;
	json_object_set_new_nocheck(one->targets, ref, json_string_nocheck(name));
}

static void aim(struct reconciliation *one, const char *ref, bool *first_taken)
{
	if (!json_object_get(one->ours, ref) || json_object_get(one->targets, ref) ||
	    same_at(one->ours, one->base, ref))
		return;
	if (strcmp(ref, "HEAD") == 0) {
		if (one->obstacle && !git_state_branch(one->repository->ours, "HEAD"))
			divert(one, ref, first_taken);
	} else if (same_at(one->ours, one->host, ref) || is_free(one, ref)) {
		json_object_set_new_nocheck(one->targets, ref, json_string_nocheck(ref));
	} else if (!text_starts_with(ref, "refs/remotes/")) {
		divert(one, ref, first_taken);
	}
}

static bool lands_as_itself(const struct reconciliation *one, const char *ref)
{
	return strcmp(git_state_at(one->targets, ref), ref) == 0;
}

/* Whether a file of the repository's state goes with the refs that land. */
static bool goes_along(const struct reconciliation *one, const struct change *change,
		       const char *file)
{
	const char *worktree = path_below(file, "worktrees");

	if (path_within(file, "refs") || strcmp(file, "packed-refs") == 0)
		return false;
	if (path_within(file, "logs") && (!change->mode || S_ISDIR(change->mode)))
		return change->mode;
	if (path_within(file, "logs/refs"))
		return lands_as_itself(one, file + strlen("logs/"));
	if (!worktree)
		return !one->obstacle;

	AUTO_FREE char *head =
		xasprintf("worktrees/%.*s/HEAD", (int)strcspn(worktree, "/"), worktree);
	const char *branch = git_state_branch(one->repository->ours, head);

	return host_left(one->repository, head) &&
	       (!branch || !json_object_get(one->targets, branch) || lands_as_itself(one, branch));
}

/* Where both wrote a log or a scratch file, the host's stays. */
static void assign(const struct reconciliation *one, struct change *change)
{
	const char *file = path_below(change->path, one->repository->folder);
	struct stat status;

	if (one->how == RECONCILE_STUCK)
		return;
	if (change->round == ROUND_FILES) {
		change->overwrites = true;
		return;
	}
	change->overwrites = git_state_has(file) && !S_ISDIR(change_subject(change))
				     ? host_left(one->repository, file)
				     : !change->old && folder_stat(one->pending->host, change->path,
								   &status) == -ENOENT;
	change->overwrites |= one->stash_extends && strcmp(file, "logs/" STASH) == 0;
	if ((change->state == CHANGE_CONFLICT && !change->overwrites) ||
	    (one->how == RECONCILE_REFS && !goes_along(one, change, file)))
		change->round = ROUND_NEVER;
}

static char *read_log(int top, const char *path)
{
	AUTO_CLOSE int fd = folder_open(top, path, O_RDONLY | O_NONBLOCK);
	char *text = NULL;

	return fd >= 0 && file_read_fd(fd, LARGEST_LOG, &text, NULL) == 0 ? text : xstrdup("");
}

/* All but the newest stash are named only by a log, of lines "OLD-ID ID ...", which both sides have
 * written; `git gc` does so too. If it cannot land, the run's entries are given refs. */
static void compare_stashes(struct reconciliation *one, const char *log)
{
	AUTO_FREE char *ours = read_log(one->pending->written, log);
	AUTO_FREE char *host = read_log(one->pending->host, log);
	const char *newest = git_state_at(one->ours, STASH);
	size_t count = 0;

	one->stash_extends =
		text_starts_with(ours, host) &&
		(same_at(one->host, one->base, STASH) || same_at(one->host, one->ours, STASH));
	one->stash_apart = !one->stash_extends;
	for (char *line = NULL, id[65]; one->stash_apart && line != ours; *line = '\0') {
		line = memrchr(ours, '\n', line ? (size_t)(line - ours) : strlen(ours)) ?: ours;
		if (sscanf(line, "%*s %64[0-9a-f]", id) != 1 || strlen(id) != strlen(newest))
			continue;
		if (strcmp(id, git_state_at(one->base, STASH)) == 0)
			break;
		if (strcmp(id, newest) == 0 || strstr(host, id))
			continue;

		AUTO_FREE char *ref = xasprintf(STASH "-%zu", ++count);

		json_object_set_new(one->ours, ref, json_string(id));
		json_object_set_new(one->repository->ours, ref, json_string(id));
	}
}

/* As lines for rev-list: the ids in refs that `other` does not have under the same name. */
static char *list_ids(json_t *refs, const json_t *other, const char *sign)
{
	char *text = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));
	const char *ref;
	json_t *id;

	json_object_foreach(refs, ref, id)
		if (!same_at(refs, other, ref))
			fprintf(out, "%s%s\n", sign, json_string_value(id));
	fclose(out);
	return text;
}

static char *list_commits(struct git_objects objects, const char *tips, const char *stops)
{
	AUTO_FREE char *input = xasprintf("%s%s", tips, stops);

	objects.long_ids = strcspn(tips, "\n") == 64;
	return git_objects_ask(&objects, (const char *[]){ "rev-list", "--stdin", NULL }, input,
			       NULL);
}

/* Whether the host has dropped and pruned commits that the run's build on. Where git cannot walk
 * even the host's own history, as with alternates, there is no telling. */
static bool lacks_parents(const struct reconciliation *one)
{
	struct git_objects both = held_repository_objects(one->pending, one->repository),
			   host = both;
	AUTO_FREE char *left = list_ids(one->base, one->host, "");
	AUTO_FREE char *made = list_ids(one->ours, one->base, "");
	AUTO_FREE char *tips = list_ids(one->host, NULL, ""),
		       *stops = list_ids(one->host, NULL, "^");

	if (!left[0] || !made[0])
		return false;
	host.tops[1] = -1;

	AUTO_FREE char *still_there = list_commits(host, left, stops);
	AUTO_FREE char *history = still_there ? NULL : list_commits(host, tips, "");
	AUTO_FREE char *needed = history ? list_commits(both, made, stops) : NULL;

	/* A copy of the project still has them, but they would not land. */
	PARTS_EACH(id, left, "\n")
		if (needed && id[0] && strstr(needed, id))
			return true;
	return history && !needed;
}

static enum reconciling choose(const struct reconciliation *one)
{
	const struct held_repository *repository = one->repository;

	if (!one->obstacle && !one->stash_apart && host_left_all(repository))
		return RECONCILE_FILES;
	return json_object_get(repository->ours, "HEAD") &&
			       json_object_get(repository->host, "HEAD") &&
			       !json_object_get(repository->host, "reftable/tables.list")
		       ? RECONCILE_REFS
		       : RECONCILE_STUCK;
}

struct reconciliation reconcile(const struct pending *pending, struct held_repository *repository,
				struct changes *changes, bool force)
{
	struct reconciliation one = { .pending = pending,
				      .repository = repository,
				      .base = git_state_refs(repository->base),
				      .ours = git_state_refs(repository->ours),
				      .host = git_state_refs(repository->host),
				      .targets = must_alloc(json_object()) };
	const char *tip = git_state_at(one.ours, "HEAD"), *ref;
	bool first_taken = false;
	json_t *id;

	if (tip[0] && !same_at(one.ours, one.base, "HEAD"))
		one.committed = committed_find(pending, repository, changes,
					       git_state_at(one.host, "HEAD"), tip);
	VEC_EACH(change, &repository->own)
		if ((*change)->mode && (*change)->state == CHANGE_CONFLICT &&
		    strcmp(path_below((*change)->path, repository->folder), "logs/" STASH) == 0)
			compare_stashes(&one, (*change)->path);
	one.obstacle = find_obstacle(&one, force);
	one.how = choose(&one);
	if (one.how == RECONCILE_REFS && lacks_parents(&one)) {
		one.how = RECONCILE_STUCK;
		one.obstacle = "the host has pruned commits that the run's build on";
	}
	if (one.how == RECONCILE_REFS) {
		aim(&one, git_state_branch(repository->ours, "HEAD") ?: "HEAD", &first_taken);
		json_object_foreach(one.ours, ref, id)
			aim(&one, ref, &first_taken);
	}
	VEC_EACH(change, &repository->own)
		assign(&one, *change);
	VEC_EACH(item, &one.committed)
		if (one.how == RECONCILE_REFS && one.obstacle && item->wholly)
			item->change->round = ROUND_NEVER;
	return one;
}

void reconciliation_clear(struct reconciliation *one)
{
	json_decref(one->base);
	json_decref(one->ours);
	json_decref(one->host);
	json_decref(one->targets);
	free(one->committed.items);
}

int reconciliation_prepare(struct reconciliation *one, struct error *err)
{
	VEC_EACH(change, &one->repository->own)
		one->wanted |= (*change)->wanted && (*change)->of_git;
	VEC_EACH(item, &one->committed) {
		item->change->wanted |= one->wanted;
		if (!one->wanted)
			item->change->round = ROUND_FILES;
	}
	VEC_EACH(own, &one->repository->own) {
		struct change *change = *own;

		change->wanted = (one->wanted || change->wanted) && one->how != RECONCILE_STUCK;

		/* git removes the folders that it has emptied. */
		int r = change->wanted && change->round != ROUND_NEVER && change->mode &&
					change->state == CHANGE_CONFLICT
				? folder_make_parents(one->pending->host, change->path)
				: 0;

		if (r < 0)
			return fail_errno(err, -r, "cannot make the folder of %s", change->path);
	}
	return 0;
}

static bool file_starts_with(int folder, const char *name, const char *id)
{
	AUTO_CLOSE int fd = folder_open(folder, name, O_RDONLY);
	AUTO_FREE char *text = NULL;

	return id[0] && fd >= 0 && file_read_fd(fd, PATH_MAX, &text, NULL) == 0 &&
	       text_starts_with(text, id);
}

/* Under git's own lock. One that holds this very id is that of an apply that was killed. */
static int write_ref(const struct reconciliation *one, const char *ref, const char *id)
{
	const struct pending *pending = one->pending;
	AUTO_FREE char *path = xasprintf("%s/%s", one->repository->folder, ref);
	const char *name = path_name(path);
	AUTO_FREE char *lock = xasprintf("%s.lock", name), *line = xasprintf("%s\n", id);
	int r = folder_make_parents(pending->host, path);
	AUTO_CLOSE int parent = r ?: folder_open_parent(pending->host, path, &name);
	struct stat status;

	if (parent < 0)
		return parent;
	if (file_starts_with(parent, lock, id))
		unlinkat(parent, lock, 0);

	AUTO_CLOSE int fd = openat(parent, lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return -errno;
	unlinkat(parent, name, AT_REMOVEDIR);
	if (folder_stat(parent, name, &status) == 0 &&
	    !file_starts_with(parent, name, git_state_at(one->host, ref)))
		r = -EBUSY;
	r = r ?: file_write_fd(fd, line, strlen(line));
	if (r == 0 && renameat(parent, lock, parent, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(parent, lock, 0);
	return r;
}

/* The files took time to land, in which the host may have used git. */
static int write_refs(void *context)
{
	const struct reconciliation *one = context;
	AUTO_JSON json_t *now = must_alloc(json_object());
	const char *ref;
	json_t *target;
	int r;

	git_state_read(one->pending->host, one->repository->folder, now);
	r = json_equal(now, one->repository->host) ? 0 : -EBUSY;
	json_object_foreach(one->targets, ref, target) {
		const char *name = json_string_value(target), *id = git_state_at(one->ours, ref);

		if (r == 0 && strcmp(git_state_at(one->host, name), id) != 0)
			r = write_ref(one, name, id);
	}
	return r;
}

static bool is_missing(const struct change *change)
{
	return change->round == ROUND_FILES && change->state != CHANGE_DONE;
}

int reconciliation_land(struct reconciliation *one, struct changes *changes, struct error *err)
{
	struct landing_order order = { .round = one->repository->round,
				       .gate = write_refs,
				       .context = one };

	if (!one->wanted || one->how == RECONCILE_STUCK || land_is_half_done(one->pending))
		return 0;
	VEC_EACH(change, &one->repository->own)
		if (is_missing(*change))
			return 0;
	VEC_EACH(item, &one->committed)
		if (!one->obstacle && is_missing(item->change))
			return 0;

	int r = land_changes(one->pending, changes, &order, err);

	if (r == -EEXIST || r == -EBUSY)
		error_add(
			err, 0,
			"git is at work in %s; if it is not, remove the .lock files under its refs",
			one->repository->folder);
	if (r < 0)
		return r;
	one->landed = true;
	VEC_EACH(own, &one->repository->own) {
		struct change *change = *own;

		if (change->round == ROUND_NEVER || S_ISDIR(change_subject(change)))
			change->state = CHANGE_DONE;
		one->landed &= change->state == CHANGE_DONE;
	}
	VEC_EACH(item, &one->committed)
		if (item->change->round == ROUND_NEVER)
			item->change->state = CHANGE_DONE;
	return 0;
}
