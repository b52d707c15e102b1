#include "supervisor/report/outline.h"

#include <string.h>

#include "supervisor/report/fail_on.h"
#include "supervisor/report/words.h"

#define EXAMPLES 4

/* Appends part to *text, after a separator unless it is the first. Frees part. */
static void append(char **text, const char *separator, char *part)
{
	AUTO_FREE char *earlier = *text;
	AUTO_FREE char *owned = part;

	*text = earlier ? xasprintf("%s%s%s", earlier, separator, owned) : TAKE(owned);
}

bool outline_counts(enum topic topic, const struct row *row)
{
	const struct record_access *access = row_access(row);
	bool is_contact = access->verdict == VERDICT_ALLOWED && access->op == OP_CONNECT;

	switch (topic) {
	case TOPIC_REFUSED:
		return access->level >= LEVEL_NOTICE && !row->known;
	case TOPIC_SENSITIVE:
		return row_is_sensitive(row) && !row->known;
	case TOPIC_KNOWN:
		return row->known && (access->level >= LEVEL_NOTICE || row_is_sensitive(row));
	case TOPIC_REACHED:
		return is_contact && !row_failed(row);
	case TOPIC_FAILED:
		return is_contact && row_failed(row);
	case TOPIC_ROUTINE:
		return access->level == LEVEL_ROUTINE;
	default:
		return false;
	}
}

static void add_unknown(struct outline *outline, enum topic topic, const char *label)
{
	if (!outline->complete)
		VEC_PUSH(&outline->digests, { topic, label, xstrdup("not known"), .where = "" });
}

/* Counts the distinct targets of a topic's rows, and names the first few. */
static void digest_rows(const struct report *report, struct outline *outline, enum topic topic)
{
	static const struct {
		const char *label, *noun;
	} words[TOPIC_COUNT] = {
		[TOPIC_REFUSED] = { "Findings", "target" },
		[TOPIC_SENSITIVE] = { "Sensitive", "file" },
		[TOPIC_KNOWN] = { "Baseline", "known finding" },
		[TOPIC_REACHED] = { "Reached", "destination" },
		[TOPIC_FAILED] = { "Failed", "destination" },
		[TOPIC_ROUTINE] = { "Routine", "denial" },
	};
	struct digest digest = { topic, words[topic].label, .where = "" };
	const char *previous = "";

	VEC_EACH(row, &report->rows) {
		if (!outline_counts(topic, row) || strcmp(row_access(row)->target, previous) == 0)
			continue;
		previous = row_access(row)->target;
		if (digest.count++ >= EXAMPLES)
			continue;

		AUTO_FREE char *name = previous[0] == '/'
					       ? words_in_project(row_record(row), previous)
					       : words_row_target(row);

		strings_add(&digest.examples, name);
	}
	if (digest.count) {
		digest.figure = words_count(digest.count, words[topic].noun);
		VEC_PUSH(&outline->digests, digest);
	} else if (topic == TOPIC_REFUSED || topic == TOPIC_REACHED) {
		add_unknown(outline, topic, digest.label);
	}
}

/* Branches can gain the same commits, so only those of a single one are counted. */
static char *count_commits(const struct effect *changes, size_t count)
{
	const struct effect *last = NULL;
	uint64_t commits = 0, branches = 0;

	for (const struct effect *change = changes; change < changes + count; change++) {
		if (!change->commits)
			continue;
		commits += change->commits;
		branches += !last || strcmp(last->path, change->path) != 0 ||
			    strcmp(last->other, change->other) != 0;
		last = change;
	}

	AUTO_FREE char *several = branches > 1 ? words_count(branches, "branch") : NULL;

	return several ? xasprintf("commits on %s", several)
	       : last  ? words_count(commits, "commit")
		       : NULL;
}

/* "1 modified, 2 added, 1 commit" */
static char *count_changes(const struct effect *changes, size_t count)
{
	static const enum record_change_kind order[] = { RECORD_MODIFIED, RECORD_DELETED,
							 RECORD_ADDED, RECORD_RENAMED };
	uint64_t files[RECORD_CHANGE_KINDS] = { 0 }, guesses = 0, branches = 0;
	char *figure = NULL, *commits = count_commits(changes, count);

	for (const struct effect *change = changes; change < changes + count; change++) {
		files[change->kind] += change->subject == EFFECT_OF_FILE;
		guesses += change->subject == EFFECT_GUESSED;
		branches += change->subject == EFFECT_OF_BRANCH && !change->commits;
	}
	ARRAY_EACH(kind, order) {
		if (!files[*kind])
			continue;
		append(&figure, ", ", words_count(files[*kind], NULL));
		append(&figure, " ", xstrdup(record_change_names[*kind]));
	}
	if (commits)
		append(&figure, ", ", commits);
	if (branches)
		append(&figure, ", ", words_count(branches, "branch"));
	if (guesses)
		append(&figure, ", ", words_count(guesses, "path"));
	return figure;
}

static void digest_changes(struct outline *outline)
{
	static const char *const labels[RECORD_FATES] = { "Changed", "Held", "Dropped" };
	const struct effects *changes = &outline->changes;

	if (changes->count == 0)
		add_unknown(outline, TOPIC_CHANGED, labels[RECORD_APPLIED]);
	for (size_t start = 0, end = 0; start < changes->count; start = end) {
		const struct effect *first = &changes->items[start];
		struct digest digest = { TOPIC_CHANGED, labels[first->fate],
					 .where = first->in_project ? "in the project"
								    : "elsewhere" };

		for (; end < changes->count && changes->items[end].fate == first->fate &&
		       changes->items[end].in_project == first->in_project;
		     end++) {
			AUTO_FREE char *name = digest.count++ < EXAMPLES
						       ? effect_words(&changes->items[end])
						       : NULL;

			if (name)
				strings_add(&digest.examples, name);
		}
		digest.figure = count_changes(first, digest.count);
		VEC_PUSH(&outline->digests, digest);
	}
}

static void add_caveats(const struct report *report, struct outline *outline)
{
	bool inferred = false, guessed = false, tried = false;

	/* Failures are written as a run ends. */
	VEC_EACH(row, &report->rows)
		tried |= outline_counts(TOPIC_REACHED, row) &&
			 (row_record(row)->format < 2 || !row_record(row)->ended);
	VEC_EACH(record, report->records)
		inferred |= (*record)->format < 2 && (*record)->commands.count;
	VEC_EACH(change, &outline->changes)
		guessed |= change->subject == EFFECT_GUESSED;
	if (inferred)
		strings_add(
			&outline->caveats,
			"commands are approximate: a record of format 1 credits a repeated access "
			"to the first");
	if (guessed)
		strings_add(
			&outline->caveats,
			"the net effect is not known, so paths that were only opened for writing "
			"count as changed");
	if (tried)
		strings_add(&outline->caveats,
			    "it is not known which connections failed, so all that were allowed "
			    "count as reached");
}

static char *make_headline(const struct report *report, const struct outline *outline)
{
	const char *const nouns[2][3] = { { "alert", "notice", "sensitive read" },
					  { "new alert", "new notice", "new sensitive read" } };
	const char *const *noun = nouns[report->baseline != NULL];
	size_t sensitive = 0, failing = 0;
	char *text = NULL;

	VEC_EACH(row, &report->rows) {
		sensitive += outline_counts(TOPIC_SENSITIVE, row);
		failing += row->fails;
	}
	if (outline->counts[LEVEL_ALERT])
		append(&text, "", words_count(outline->counts[LEVEL_ALERT], noun[0]));
	if (outline->counts[LEVEL_NOTICE])
		append(&text, " and ", words_count(outline->counts[LEVEL_NOTICE], noun[1]));
	if (!text)
		text = outline->complete ? xasprintf("No %ss or notices", noun[0])
					 : xstrdup("Not known");
	if (sensitive)
		append(&text, "; ", words_count(sensitive, noun[2]));
	if (!outline->complete)
		append(&text, "; ", xstrdup("the audit is incomplete"));
	else if (outline->blind)
		append(&text, "; ", xstrdup("the audit has blind spots"));
	if (failing || (report->fail_on && report->unlisted))
		append(&text, "; ", fail_on_explain(report));
	return text;
}

void outline_build(const struct report *report, struct outline *outline)
{
	*outline = (struct outline){ .complete = true };
	VEC_EACH(record, report->records) {
		outline->complete &= record_is_complete(*record);
		outline->blind |= (*record)->blind_spots.count > 0;
	}
	VEC_EACH(row, &report->rows)
		outline->counts[row_access(row)->level] += row_stands_out(row);
	outline->level = outline->counts[LEVEL_ALERT]	 ? LEVEL_ALERT
			 : outline->counts[LEVEL_NOTICE] ? LEVEL_NOTICE
							 : LEVEL_NONE;
	outline->headline = make_headline(report, outline);
	effects_build(report, &outline->changes);
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
		if (topic == TOPIC_CHANGED)
			digest_changes(outline);
		else
			digest_rows(report, outline, topic);
	}
	add_caveats(report, outline);
}

void outline_clear(struct outline *outline)
{
	VEC_EACH(digest, &outline->digests) {
		free(digest->figure);
		strings_clear(&digest->examples);
	}
	free(outline->digests.items);
	free(outline->headline);
	effects_clear(&outline->changes);
	strings_clear(&outline->caveats);
	*outline = (struct outline){ 0 };
}
