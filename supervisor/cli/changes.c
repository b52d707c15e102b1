/* limen changes, apply and discard */
#include "supervisor/changes/changes.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/changes/draft.h"
#include "supervisor/changes/land.h"
#include "supervisor/changes/show.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/undo.h"

#define WHICH_RUN                                                                                  \
	"Without RUN, the newest run of this project that has changes waiting. Write a PATH "      \
	"that\n"                                                                                   \
	"could be taken for a run as ./PATH."

/* Marks the next run in line once one is dealt with, so that a second `apply` does not land it. */
#define PASSED_OVER "passed-over"

struct review {
	struct selection selection;
	size_t first_path; /* among the selection's words */
	char *folder;
	struct pending *pending;
	struct changes changes;
	struct held_repositories repositories;
	VEC(struct reconciliation) reconciliations;
	struct strings named; /* relative to the project */
};

static void review_clear(struct review *review)
{
	selection_clear(&review->selection);
	free(review->folder);
	VEC_EACH(one, &review->reconciliations)
		reconciliation_clear(one);
	free(review->reconciliations.items);
	held_repositories_clear(&review->repositories);
	changes_clear(&review->changes);
	pending_free(review->pending);
	strings_clear(&review->named);
}

static int find_folder(struct review *review, struct error *err)
{
	AUTO_FREE char *run = selection_named_run(&review->selection);

	review->first_path = run != NULL;
	return pending_find(run, review->selection.project, &review->folder, err);
}

static int refuse_passed_over(const struct review *review, struct error *err)
{
	AUTO_FREE char *mark = path_join(review->folder, PASSED_OVER);

	if (review->first_path || access(mark, F_OK) < 0)
		return 0;
	return fail(err, EINVAL,
		    "only the changes of another run are waiting; if you mean those, name it: %s",
		    path_name(review->folder));
}

static int close_review(const struct review *review, struct error *err)
{
	AUTO_FREE char *other = NULL;
	struct error ignored = { 0 };
	int r = pending_remove(review->folder, err);

	if (r < 0 || pending_find(NULL, review->selection.project, &other, &ignored) < 0)
		return r;

	AUTO_FREE char *mark = path_join(other, PASSED_OVER);

	printf("The changes of %s are still waiting.\n", path_name(other));
	r = file_replace(mark, "", 0, 0600);
	return r < 0 ? fail_errno(err, -r, "cannot write %s", mark) : 0;
}

static bool is_within(const char *path, const char *top)
{
	return folder_among(&(struct strings){ (char *[]){ (char *)top }, 1, 1 }, path);
}

static int name_path(struct review *review, const char *word, struct error *err)
{
	const char *project = review->pending->project;
	AUTO_FREE char *path = selection_path(project, word);
	const char *below = word[0] ? path_below(path, project) : NULL;

	VEC_EACH(change, &review->changes) {
		if (below && is_within(change->path, below)) {
			strings_add(&review->named, below);
			return 0;
		}
	}
	return fail(err, ENOENT,
		    "no change is waiting at '%s'; 'limen changes --summary' lists them", word);
}

static int review_open(struct review *review, bool force, struct error *err)
{
	const struct strings *words = &review->selection.runs;
	int r = find_folder(review, err);

	r = r ?: pending_open(review->folder, &review->pending, err);
	r = r ?: changes_find(review->pending, &review->changes, err);
	for (size_t i = review->first_path; r == 0 && i < words->count; i++)
		r = name_path(review, words->items[i], err);
	if (r == 0)
		held_repositories_find(review->pending, &review->changes, &review->repositories);
	VEC_EACH(repository, &review->repositories)
		VEC_PUSH(&review->reconciliations,
			 reconcile(review->pending, repository, &review->changes, force));
	return r;
}

static bool is_selected(const struct review *review, const struct change *change)
{
	bool makes_way = change->mode ? change_is_addition(change) : !S_ISDIR(change->old->mode);

	/* A named file needs its new folders. */
	VEC_EACH(name, &review->named)
		if (makes_way && is_within(*name, change->path))
			return true;
	return !review->named.count || folder_among(&review->named, change->path);
}

/* Naming the hooks folder names its hooks. Naming .git or the project does not. */
static bool is_released(const struct review *review, const struct change *change)
{
	VEC_EACH(name, &review->named)
		if (strcmp(*name, change->path) == 0 ||
		    (text_ends_with(*name, "/hooks") && is_within(change->path, *name)))
			return true;
	return !change->held;
}

/* git's own files are listed only when a path in their folder is named. */
static bool is_listed(const struct review *review, const struct change *change)
{
	VEC_EACH(name, &review->named)
		if (strstr(*name, ".git") && is_within(change->path, *name))
			return true;
	return !change->of_git && is_selected(review, change);
}

static bool has_selected(const struct review *review, const struct held_repository *repository)
{
	VEC_EACH(change, &repository->own)
		if (is_selected(review, *change))
			return true;
	return false;
}

int command_changes(char **argv, struct error *err)
{
	const char *summary = NULL;
	const struct usage usage = {
		.synopsis = "changes [RUN] [PATH...]",
		.about = "Shows what a `cwd overlay` run wrote, as a list and then a diff against "
			 "the project.\nIt does the same for a run that can be undone.\n" WHICH_RUN,
		.flags = (const struct flag[]){ { "summary", 's', NULL, &summary, "only the list" },
						{ 0 } },
		.max_runs = SIZE_MAX,
	};
	AUTO(review_clear) struct review review = { 0 };
	int r = flags_parse(&usage, argv, &review.selection, err);

	if (r <= 0)
		return r;
	r = review_open(&review, false, err);
	if (r == -ENOENT && !review.folder) {
		struct error other = { 0 };
		int shown = undo_show_changes(&review.selection, summary, &other);

		if (shown != -ENODATA)
			*err = other;
		return shown;
	}

	int status = 0;

	VEC_EACH(one, &review.reconciliations)
		if (has_selected(&review, one->repository))
			show_commits(one, stdout);
	VEC_EACH(change, &review.changes) {
		if (r < 0 || !is_listed(&review, change))
			continue;
		show_summary(review.pending, change, stdout);
		if (change->state == CHANGE_TOO_DEEP)
			status = EXIT_FINDING;
	}
	if (r == 0 && !review.changes.count)
		puts("The project already holds all that the run wrote.");
	else if (r == 0 && !summary)
		putchar('\n');
	VEC_EACH(change, &review.changes)
		if (r == 0 && !summary && is_listed(&review, change))
			r = show_diff(review.pending, change, stdout, err);
	return r < 0 ? r : output_finish_stdout(status, err);
}

struct tally {
	size_t landed, conflicts, held, waiting, too_deep, failed, left;
};

static void account_for(const struct review *review, const struct change *change,
			struct tally *tally)
{
	if (change->round == ROUND_NEVER || (change->of_git && !change->error))
		return;
	if (change->state == CHANGE_DONE) {
		tally->landed += !change->of_git;
		return;
	}
	if (change->error) {
		AUTO_FREE char *path = text_escape(change->path);

		printf("cannot %s %s: %s\n", change->mode ? "write" : "delete", path,
		       strerror(change->error));
		tally->failed++;
		return;
	}
	if (!change_can_land(change))
		tally->too_deep += change->state == CHANGE_TOO_DEEP;
	else if (!change->wanted)
		tally->held++;
	else if (change->waits_for)
		tally->waiting++;
	else
		tally->conflicts++;
	fputs("not ", stdout);
	show_summary(review->pending, change, stdout);
}

static void account_for_commits(const struct review *review, const struct reconciliation *one,
				struct tally *tally)
{
	tally->left += !one->landed && one->repository->own.items[0]->of_git;
	if (!has_selected(review, one->repository) || (!one->wanted && one->how != RECONCILE_STUCK))
		return;
	if (!one->landed)
		puts("Not landed, since a repository's changes land whole:");
	show_commits(one, stdout);
	tally->landed += one->landed;
	tally->failed += !one->landed;
}

static int land_all(struct review *review, bool force, struct error *err)
{
	int r = 0;

	VEC_EACH(change, &review->changes)
		change->wanted = is_selected(review, change) && is_released(review, change);
	VEC_EACH(one, &review->reconciliations)
		r = r ?: reconciliation_prepare(one, err);
	r = r
		    ?: land_changes(review->pending, &review->changes,
				    &(struct landing_order){ ROUND_FILES, .force = force }, err);
	VEC_EACH(one, &review->reconciliations)
		r = r ?: reconciliation_land(one, &review->changes, err);
	return r;
}

static int conclude_apply(const struct review *review, const struct tally *tally, struct error *err)
{
	const struct pending *pending = review->pending;
	AUTO_FREE char *project = text_escape(pending->project);
	AUTO_FREE char *folder = text_escape(pending->folder);
	int r = tally->left ? changes_note_done(pending, &review->changes) : 0;

	if (r < 0)
		return fail_errno(err, -r, "cannot finish applying; run 'limen apply' again");
	printf("Applied %zu change%s to %s.\n", tally->landed, tally->landed == 1 ? "" : "s",
	       project);
	if (!tally->left)
		return close_review(review, err);
	printf("%zu still waiting: see 'limen changes %s', or drop with 'limen discard'.\n",
	       tally->left, pending->id);
	if (tally->held)
		puts("To land what is held back, name it: limen apply PATH");
	if (tally->conflicts)
		puts("To overwrite the host's version: limen apply --force PATH");
	if (tally->waiting)
		puts("A change waits for another where landing it alone could lose a moved file.");
	if (tally->too_deep)
		printf("What lies too deep can be fetched from %s.\n", folder);
	return tally->conflicts || tally->waiting || tally->too_deep || tally->failed ? EXIT_FINDING
										      : 0;
}

int command_apply(char **argv, struct error *err)
{
	const char *force = NULL;
	const struct usage usage = {
		.synopsis = "apply [RUN] [PATH...]",
		.about = "Lands what a `cwd overlay` run wrote: all of it, or the named paths. "
			 "Git's hooks and\nconfig land only when named. Commits land whole, or as "
			 "the branch "
			 "limen/RUN if yours has\nmoved. Exits 1 if a file was refused because the "
			 "host changed it too. After an\n"
			 "interruption, run it again.\n" WHICH_RUN,
		.flags = (const struct flag[]){ { "force", 0, NULL, &force,
						  "overwrite files that the host changed too" },
						{ 0 } },
		.max_runs = SIZE_MAX,
	};
	AUTO(review_clear) struct review review = { 0 };
	struct tally tally = { 0 };
	int r = flags_parse(&usage, argv, &review.selection, err);

	if (r <= 0)
		return r;
	r = review_open(&review, force, err) ?: refuse_passed_over(&review, err);
	r = r ?: land_all(&review, force, err);
	if (r < 0)
		return r;
	VEC_EACH(change, &review.changes) {
		if (change->wanted || is_selected(&review, change))
			account_for(&review, change, &tally);
		tally.left += change->state != CHANGE_DONE && change->state != CHANGE_UNFIT &&
			      !change->of_git;
	}
	VEC_EACH(one, &review.reconciliations)
		account_for_commits(&review, one, &tally);
	r = conclude_apply(&review, &tally, err);
	return r < 0 ? r : output_finish_stdout(r, err);
}

/* Changes that are damaged, or whose project has gone, can still be discarded. */
static int abandon(struct review *review, bool force, struct error *err)
{
	struct error ignored = { 0 };

	if (pending_open(review->folder, &review->pending, &ignored) < 0) {
		AUTO_CLOSE int lock = pending_lock(review->folder, err);

		return lock < 0 ? lock : close_review(review, err);
	}
	if (!force && land_is_half_done(review->pending))
		return fail(err, EBUSY,
			    "an apply stopped half way, so a moved file could be lost; finish with "
			    "'limen apply %s', or pass --force",
			    review->pending->id);

	int r = draft_sweep(review->pending);

	if (r < 0 && !force)
		return fail_errno(err, -r,
				  "cannot remove what an apply left in %s; --force leaves it there",
				  review->pending->project);
	return close_review(review, err);
}

int command_discard(char **argv, struct error *err)
{
	const char *force = NULL;
	const struct usage usage = {
		.synopsis = "discard [RUN]",
		.about = "Drops all that a `cwd overlay` run wrote. Without RUN, the newest run of "
			 "this project\nthat has changes waiting.",
		.flags = (const struct flag[]){ { "force", 0, NULL, &force,
						  "even if an apply stopped half way" },
						{ 0 } },
		.max_runs = 1,
	};
	AUTO(review_clear) struct review review = { 0 };
	int r = flags_parse(&usage, argv, &review.selection, err);

	if (r <= 0)
		return r;
	r = find_folder(&review, err) ?: refuse_passed_over(&review, err);
	if (r == 0 && review.selection.runs.count > review.first_path)
		return fail(
			err, EINVAL,
			"'%s' is not a run; to keep some files, apply those and discard the rest",
			selection_run(&review.selection));
	r = r ?: abandon(&review, force, err);
	if (r < 0)
		return r;
	printf("Discarded the changes of %s.\n", path_name(review.folder));
	return output_finish_stdout(0, err);
}
