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

static void add(const struct report *report, struct effects *changes, struct effect change,
		const void *source, const struct command_ids *commands)
{
	const char *project = change.record->project;

	change.in_project = change.subject == EFFECT_OF_BRANCH ||
			    (project[0] && path_within(change.path, project));
	change.is_bulk = is_bulk(&change);
	change.by_itself |= commands->count == 0;
	report_add_commands(report, change.record, source, commands, &change.commands);
	VEC_PUSH(changes, change);
}

static void add_run(const struct report *report, const struct record *record,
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
	if (record->knows_changes)
		return;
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

	VEC_EACH(record, report->records)
		add_run(report, *record, changes);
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

char *effect_words(const struct effect *change)
{
	if (change->subject == EFFECT_OF_BRANCH) {
		AUTO_FREE char *name = text_escape(change->other);
		AUTO_FREE char *commits = words_count(change->commits, "commit");

		return change->commits ? xasprintf("branch %s (%s)", name, commits)
				       : xasprintf("branch %s", name);
	}

	AUTO_FREE char *path = words_in_project(change->record, change->path);
	AUTO_FREE char *from =
		change->other ? words_in_project(change->record, change->other) : NULL;

	return from ? xasprintf("%s (from %s)", path, from) : TAKE(path);
}
