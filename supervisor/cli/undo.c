/* limen undo, and limen changes for a run that can be undone */
#include "supervisor/cli/undo.h"

#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "supervisor/changes/show.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/output.h"
#include "supervisor/record/create.h"
#include "supervisor/undo/restore.h"
#include "supervisor/undo/store.h"

struct target {
	struct journal *journal;
	struct strings named;
	struct reversals reversals;
};

static void target_clear(struct target *target)
{
	journal_free(target->journal);
	strings_clear(&target->named);
	free(target->reversals.items);
}

static int name_path(struct target *target, const char *word, struct error *err)
{
	AUTO_FREE char *path = selection_path(target->journal->project, word);

	JOURNAL_EACH(entry, target->journal) {
		if (word[0] && path_within(entry->path, path)) {
			strings_add(&target->named, path);
			return 0;
		}
	}
	return fail(err, ENOENT,
		    "%s changed nothing at '%s'; 'limen undo --dry-run' lists what it did",
		    target->journal->id, word);
}

static int target_open(struct target *target, const struct selection *selection, struct error *err)
{
	AUTO_FREE char *run = selection_named_run(selection);
	int r = undo_store_open(run, selection->project, &target->journal, err);

	for (size_t i = run != NULL; r == 0 && i < selection->runs.count; i++)
		r = name_path(target, selection->runs.items[i], err);
	return r;
}

static char *name_of(const struct journal *journal, const struct journal_entry *entry)
{
	const char *below = path_below(entry->path, journal->project);

	return text_escape(!below ? entry->path : below[0] ? below : ".");
}

/* People know a repository's branches, HEAD and config, but not its other files. */
static bool is_of_git(const struct reversal *one, bool commits_shown)
{
	const char *rest = strstr(one->entry->path, "/.git/");

	return rest && strcmp(rest, "/.git/config") != 0 &&
	       (commits_shown ||
		(!text_starts_with(rest, "/.git/refs/heads/") && strcmp(rest, "/.git/HEAD") != 0));
}

/* A repository as it was is the present one, but for the files that the journal has kept. */
static void print_commits_of(const struct target *target, const char *folder)
{
	const struct journal *journal = target->journal;
	AUTO(ref_moves_clear) struct ref_moves moves = { 0 };
	AUTO_JSON json_t *now = must_alloc(json_object());
	AUTO_FREE char *checkout = path_parent(folder);
	const char *place = path_below(checkout, journal->project) ?: "";

	git_state_read(journal->root, folder + 1, now);

	AUTO_JSON json_t *before = must_alloc(json_copy(now));

	VEC_EACH(one, &target->reversals) {
		const char *file = path_below(one->entry->path, folder);

		if (!file || !git_state_has(file))
			continue;

		AUTO_CLOSE int copy = journal_open_copy(journal, one->entry);

		json_object_del(before, file);
		git_state_add(before, file, copy);
	}
	ref_moves_find((struct git_objects){ { journal->root, -1 }, .folder = folder + 1 }, before,
		       now, &moves);
	VEC_EACH(move, &moves) {
		AUTO_FREE char *line = xasprintf("%s%s%s", place, place[0] ? ": " : "", move->text);
		AUTO_FREE char *safe = text_escape(line);

		puts(safe);
	}
}

static void print_commits(const struct target *target)
{
	AUTO_FREE char *folder = NULL;

	VEC_EACH(one, &target->reversals) {
		const char *path = one->entry->path, *rest = strstr(path, "/.git/");

		if (!rest || (folder && path_within(path, folder)))
			continue;
		free(folder);
		folder = xstrndup(path, (size_t)(rest - path) + strlen("/.git"));
		print_commits_of(target, folder);
	}
}

/* verbs are for a path that the run added, deleted or modified. */
static void print_one(const struct journal *journal, const struct reversal *one,
		      const char *const verbs[3])
{
	static const char *const obstacles[] = {
		[REVERSAL_CHANGED_SINCE] = "changed since the run",
		[REVERSAL_NOT_KEPT] = "its old contents were not kept",
	};
	AUTO_FREE char *name = name_of(journal, one->entry);
	bool stuck = one->state != REVERSAL_DUE && one->state != REVERSAL_DONE;

	printf("%-9s%s%s",
	       verbs[!one->entry->before.mode ? 0
		     : !one->now.mode	      ? 1
					      : 2],
	       name, S_ISDIR(one->entry->before.mode ?: one->now.mode) ? "/" : "");
	if (stuck)
		printf("  [%s]", one->state == REVERSAL_FAILED ? strerror(one->error)
							       : obstacles[one->state]);
	putchar('\n');
}

/* git's own files are only counted, unless one is in the way or was asked for. */
static size_t print_all(const struct target *target, const char *const verbs[3], size_t *stuck)
{
	static const char *const left[] = { "left", "left", "left" };
	size_t fine = 0, of_git = 0, in_use = 0;

	VEC_EACH(one, &target->reversals) {
		bool is_fine = one->state == REVERSAL_DUE || one->state == REVERSAL_DONE;

		in_use += one->state == REVERSAL_GIT_IN_USE;
		if (one->state == REVERSAL_GIT_NEEDS_IT || one->state == REVERSAL_GIT_IN_USE)
			continue;
		if (is_fine && is_of_git(one, !stuck) && !target->named.count)
			of_git++;
		else
			print_one(target->journal, one, is_fine || !stuck ? verbs : left);
		fine += is_fine;
		if (stuck)
			*stuck += !is_fine;
	}
	if (of_git)
		printf("%s%zu of git's own files and folders\n", fine > of_git ? "and " : "",
		       of_git);
	if (in_use && stuck) {
		printf("left     %zu of git's files  [git was used outside the run too, so its "
		       "commits and branches stay]\n",
		       in_use);
		*stuck += in_use;
	}
	return fine;
}

int undo_show_changes(const struct selection *selection, bool summary, struct error *err)
{
	static const char *const verbs[] = { "added", "deleted", "modified" };
	AUTO(target_clear) struct target target = { 0 };
	int r = target_open(&target, selection, err);

	if (r < 0)
		return r;
	target.reversals = reversals_find(target.journal, &target.named, false);
	if (!target.named.count)
		print_commits(&target);
	if (!print_all(&target, verbs, NULL) && !target.reversals.count)
		puts("All is as it was before the run.");
	VEC_EACH(one, &target.reversals) {
		const struct journal_entry *entry = one->entry;

		if (r < 0 || summary || one->state == REVERSAL_NOT_KEPT ||
		    (is_of_git(one, true) && !target.named.count) ||
		    (!S_ISREG(entry->before.mode) && !S_ISREG(one->now.mode)))
			continue;

		AUTO_CLOSE int old = S_ISREG(entry->before.mode)
					     ? journal_open_copy(target.journal, entry)
					     : open("/dev/null", O_RDONLY | O_CLOEXEC);
		const char *below = path_below(entry->path, target.journal->project);

		r = show_difference(old, target.journal->root, entry->path + 1,
				    below ?: entry->path + 1, stdout, err);
	}
	return r < 0 ? r : output_finish_stdout(0, err);
}

/* The folder to name for a repository that was left as it is, or NULL. The caller frees. */
static char *spared_repository(const struct target *target)
{
	const struct journal *journal = target->journal;

	VEC_EACH(one, &target->reversals)
		if (one->state == REVERSAL_GIT_IN_USE && journal->git &&
		    path_within(one->entry->path, journal->git))
			return text_shell_word(journal->git);
	return NULL;
}

static int conclude(const struct target *target, const struct journal *back)
{
	static const char *const done[] = { "removed", "restored", "restored" };
	static const char *const planned[] = { "remove", "restore", "restore" };
	const struct journal *journal = target->journal;
	size_t stuck = 0, fine = print_all(target, back ? done : planned, &stuck);
	AUTO_FREE char *earlier = fine || stuck ? NULL : undo_store_earlier(journal);
	AUTO_FREE char *spared = spared_repository(target);

	if (!fine && !stuck)
		printf("All is as it was before %s.%s%s\n", journal->id,
		       earlier ? " For the run before it: limen undo " : "", earlier ?: "");
	else
		printf("%s %zu path%s as before %s.\n", back ? "Put back" : "Would put back", fine,
		       fine == 1 ? "" : "s", journal->id);
	if (back && fine)
		printf("To take this back%s: limen undo %s\n", back->unsaved ? ", in part" : "",
		       back->id);
	if (stuck)
		printf("%zu left alone. To overwrite a later change: limen undo %s --force PATH\n",
		       stuck, journal->id);
	if (spared)
		printf("To put the branches back too, over what was done since: limen undo %s "
		       "--force %s\n",
		       journal->id, spared);
	if (journal->error)
		puts("Part of the list of the run's changes is damaged, so some may be missing "
		     "here.");
	return stuck || journal->error ? EXIT_FINDING : 0;
}

int command_undo(char **argv, struct error *err)
{
	const char *dry_run = NULL, *force = NULL;
	const struct usage usage = {
		.synopsis = "undo [RUN] [PATH...]",
		.about = "Puts the project back as it was before a run with `undo on`: all of it, "
			 "or the named\n"
			 "paths. A path that has changed since is left alone and named, and the "
			 "status is 1.\n"
			 "Without RUN, the newest such run of this project. After an interruption, "
			 "run it again.",
		.flags =
			(const struct flag[]){
				{ "dry-run", 0, NULL, &dry_run, "only list what would be done" },
				{ "force", 0, NULL, &force, "overwrite later changes too" },
				{ 0 } },
		.max_runs = SIZE_MAX,
	};
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(target_clear) struct target target = { 0 };
	AUTO_FREE char *home = dirs_home();
	struct new_record fresh;
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = target_open(&target, &selection, err);
	if (r < 0)
		return r;
	record_choose_id(&fresh);

	AUTO(journal_free_slot)
	struct journal *back = dry_run ? NULL
				       : journal_new(home, fresh.id, target.journal->project,
						     target.journal->git, target.journal->id);

	if (back)
		journal_open_folders(target.journal, S_IRWXU, back);
	target.reversals = reversals_find(target.journal, &target.named, force);
	if (back) {
		reversals_apply(target.journal, &target.reversals, back);
		journal_end(back);
	}
	return output_finish_stdout(conclude(&target, back), err);
}
