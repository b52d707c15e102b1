#include "supervisor/report/effects.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/words.h"

/* Tools write these by the thousand, and would push the user's own files out of sight. */
static bool is_bulk(const struct effect *change)
{
	static const char *const folders[] = { "/.git/", "/node_modules/", "/.venv/",
					       "/__pycache__/" };

	ARRAY_EACH(folder, folders)
		if (change->subject != EFFECT_OF_BRANCH && strstr(change->path, *folder))
			return true;
	return false;
}

/* Whether a git folder is that of the checkout which the project is, or lies in. */
static bool is_projects_repository(const struct effect *branch)
{
	AUTO_FREE char *checkout = path_parent(branch->path);

	return path_within(branch->record->project, checkout) &&
	       strcmp(path_name(branch->path), ".git") == 0;
}

static void add(const struct report *report, struct effects *changes, struct effect change,
		const void *source, const struct command_ids *commands)
{
	const char *project = change.record->project;

	change.in_project = (project[0] && path_within(change.path, project)) ||
			    (change.subject == EFFECT_OF_BRANCH && is_projects_repository(&change));
	change.is_bulk = is_bulk(&change);
	change.by_itself |= commands->count == 0;
	report_add_commands(report, change.record, source, commands, &change.commands);
	VEC_PUSH(changes, change);
}

static void add_net_effect(const struct report *report, const struct record *record,
			   struct effects *changes)
{
	VEC_EACH(file, &record->changes)
		add(report, changes,
		    (struct effect){ record, file->path, file->from, .subject = EFFECT_OF_FILE,
				     .kind = file->change, .fate = file->fate,
				     .by_itself = file->also_itself },
		    file, &file->commands);
	VEC_EACH(branch, &record->branches)
		add(report, changes,
		    (struct effect){ record, branch->repository, branch->name, branch->commits,
				     .subject = EFFECT_OF_BRANCH, .kind = branch->change,
				     .fate = branch->fate },
		    branch, &branch->commands);
}

static void add_guesses(const struct report *report, const struct record *record,
			struct effects *changes)
{
	VEC_EACH(access, &record->accesses)
		if (sighting_is_change(&(struct sighting){ record, access }))
			add(report, changes,
			    (struct effect){ record, access->target, .subject = EFFECT_GUESSED,
					     .kind = access->op == OP_DELETE ? RECORD_DELETED
									     : RECORD_MODIFIED },
			    access, &access->commands);
}

static int rank(const struct effect *change)
{
	return !change->in_project << 5 | (int)change->fate << 3 | change->is_bulk << 2 |
	       (int)change->subject;
}

/* Of a guess, all that is sure is that the path was touched. */
static int compare_keys(const struct effect *a, const struct effect *b)
{
	return (rank(a) - rank(b)) ?: strcmp(a->path, b->path) ?: strcmp(a->other ?: "", b->other ?: "")
		       ?: a->subject == EFFECT_GUESSED ? 0 : (int)a->kind - (int)b->kind;
}

static int compare(const void *first, const void *second)
{
	const struct effect *a = first, *b = second;

	return compare_keys(a, b) ?: ((int)a->kind - (int)b->kind)
		       ?: (a->record->place > b->record->place) - (a->record->place < b->record->place);
}

void effects_build(const struct report *report, struct effects *changes)
{
	size_t kept = 0;

	VEC_EACH(record, report->records) {
		if ((*record)->knows_changes)
			add_net_effect(report, *record, changes);
		else
			add_guesses(report, *record, changes);
	}
	if (changes->count == 0)
		return;
	qsort(changes->items, changes->count, sizeof(*changes->items), compare);
	for (size_t i = 1; i < changes->count; i++) {
		struct effect *last = &changes->items[kept], *next = &changes->items[i];

		if (compare_keys(last, next) != 0) {
			changes->items[++kept] = *next;
			continue;
		}
		last->commits += next->commits;
		last->by_itself |= next->by_itself;
		for (size_t n = 0; n < next->commands.count; n++)
			command_ids_add(&last->commands, command_ids_items(&next->commands)[n]);
		command_ids_clear(&next->commands);
	}
	changes->count = kept + 1;
	VEC_EACH(change, changes)
		command_ids_sort(&change->commands);
}

void effects_clear(struct effects *changes)
{
	VEC_EACH(change, changes)
		command_ids_clear(&change->commands);
	free(changes->items);
	*changes = (struct effects){ 0 };
}

const char *effect_verb(const struct effect *change)
{
	if (change->kind != RECORD_MODIFIED || change->subject == EFFECT_OF_FILE)
		return record_change_names[change->kind];
	return change->subject == EFFECT_GUESSED ? "written"
	       : change->commits		 ? "committed"
						 : "moved";
}

static char *branch_name(const struct effect *branch)
{
	AUTO_FREE char *name = text_escape(branch->other);

	if (is_projects_repository(branch))
		return TAKE(name);

	AUTO_FREE char *checkout =
		text_ends_with(branch->path, "/.git") ? path_parent(branch->path) : NULL;
	AUTO_FREE char *place = words_in_project(branch->record, checkout ?: branch->path);

	return xasprintf("%s of %s", name, place);
}

char *effect_words(const struct effect *change)
{
	if (change->subject == EFFECT_OF_BRANCH) {
		AUTO_FREE char *name = branch_name(change);
		AUTO_FREE char *commits = words_count(change->commits, "commit");

		return change->commits ? xasprintf("branch %s (%s)", name, commits)
				       : xasprintf("branch %s", name);
	}

	AUTO_FREE char *path = words_in_project(change->record, change->path);
	AUTO_FREE char *from =
		change->other ? words_in_project(change->record, change->other) : NULL;

	return from ? xasprintf("%s (from %s)", path, from) : TAKE(path);
}
