/* The report for a job summary or a pull request. Whatever the sandbox named stands in a code span
 * or block, where neither markup, HTML, a mention nor a link has any effect. */
#include <string.h>

#include "common/base/text.h"
#include "supervisor/report/deed.h"
#include "supervisor/report/group.h"
#include "supervisor/report/outline.h"
#include "supervisor/report/words.h"

/* GitHub takes a comment of 65,536 characters. Each part stops once it has filled its room, and
 * every name is cut, so the whole stays below that. */
enum {
	ROOM_FOR_RUNS = 4000,
	ROOM_FOR_LINES = 14000,
	ROOM_FOR_FINDINGS = 20000,
	ROOM_FOR_DIGESTS = 8000,
	SPAN_WIDTH = 200,
	LINE_WIDTH = 1000,
	COMMAND_WIDTH = 80,
};

struct part {
	FILE *out;
	long room;
	size_t omitted;
};

static size_t longest_ticks(const char *text)
{
	size_t longest = 0;

	for (size_t run; (text = strchr(text, '`')); text += run)
		if ((run = strspn(text, "`")) > longest)
			longest = run;
	return longest;
}

/* text is safe to print, so it is one line. Frees it. */
static char *span(char *text)
{
	AUTO_FREE char *brief = words_shorten(text, SPAN_WIDTH);
	size_t count = longest_ticks(brief) + 1;
	AUTO_FREE char *ticks = memset(xcalloc(count + 1, 1), '`', count);
	const char *pad = count > 1 || !brief[0] ? " " : "";

	return xasprintf("%s%s%s%s%s", ticks, pad, brief, pad, ticks);
}

static bool has_room(struct part *part)
{
	part->omitted += part->room <= 0;
	return part->room > 0;
}

/* Prints before, and then text as a span, which it frees. Does nothing if that is NULL. */
static void put(struct part *part, const char *before, char *text)
{
	AUTO_FREE char *code = text ? span(text) : NULL;

	if (code)
		part->room -= fprintf(part->out, "%s%s", before, code);
}

static void finish(const struct part *part, const char *where)
{
	AUTO_FREE char *more = words_count(part->omitted, NULL);

	if (part->omitted)
		fprintf(part->out, "\nAnd %s more, which `limen %s` lists.\n", more, where);
}

static void put_runs(const struct report *report, FILE *out)
{
	struct part part = { out, .room = ROOM_FOR_RUNS };

	fputc('\n', out);
	VEC_EACH(record, report->records) {
		if (!has_room(&part))
			continue;

		AUTO(strings_clear) struct strings gaps = { 0 };
		AUTO_FREE char *outcome = words_outcome(*record);
		AUTO_FREE char *duration = words_duration((*record)->ms);

		put(&part, "- Ran ", words_command((*record)->command.items, COMMAND_WIDTH));
		part.room -= fprintf(out, ": %s after %s", outcome, duration);
		put(&part, ", sensor ", text_escape((*record)->sensor));
		record_gaps(*record, &gaps);
		VEC_EACH(gap, &gaps)
			put(&part, "\n  - **Incomplete:** ", xstrdup(*gap));
		VEC_EACH(spot, &(*record)->blind_spots)
			if (has_room(&part))
				put(&part, "\n  - Blind spot: ", text_escape(spot->what));
		fputc('\n', out);
	}
	finish(&part, "report");
}

/* Every line begins with a word of limen's, so none can close the block. */
static void put_unlisted(const struct report *report, FILE *out)
{
	struct part part = { out, .room = ROOM_FOR_LINES };

	if (!report->unlisted)
		return;
	put(&part, "\n#### Not in the baseline\n\nIf the change is meant, add these lines to ",
	    text_escape(report->baseline));
	fputs(":\n\n```text\n", out);
	DEEDS_EACH(deed, report->unlisted)
	{
		if (!has_room(&part))
			continue;

		AUTO_FREE char *line = words_shorten(deed_explain(deed, true), LINE_WIDTH);

		part.room -= fprintf(out, "%s\n", line);
	}
	fputs("```\n", out);
	finish(&part, "baseline");
}

static void put_group(const struct report *report, const struct group *group, struct part *part)
{
	const struct row *row = group->rows;
	const struct record_access *access = row_access(row);
	const struct record_command *command = rows_likeliest_command(report, row, 1);
	AUTO(permits_clear) struct permits permits = { 0 };
	AUTO_FREE char *more = words_count(group->count - 1, NULL);

	part->room -= fprintf(part->out, "- **%s**: %s %s", words_level(row),
			      verdict_names[access->verdict], op_names[access->op]);
	put(part, " ", words_row_target(row));
	put(part, " by ", words_program(row_program(row)));
	if (group->count > 1)
		part->room -= fprintf(part->out, ", and %s more like it", more);
	put(part, "\n  - Why: ", words_reason(row));
	put(part, "\n  - Command: ", command ? words_asked(command, COMMAND_WIDTH) : NULL);
	put(part, "\n  - Rule: ", words_rule(row_record(row), row_rule(row)));
	group_permits(group, 1, &permits);
	VEC_EACH(option, &permits.options)
		if (strlen(*option) <= SPAN_WIDTH)
			put(part, "\n  - To permit: ", xstrdup(*option));
	put(part, " ", TAKE(permits.replaces));
	fputc('\n', part->out);
}

static void put_findings(const struct report *report, FILE *out)
{
	struct part part = { out, .room = ROOM_FOR_FINDINGS };

	for (struct group group = { 0 }; group_next(report, &group);) {
		const struct row *row = group.rows;
		bool is_finding = row_access(row)->level >= LEVEL_NOTICE || row_is_sensitive(row);
		bool said_above = report->unlisted && !report->changed_baseline && !is_finding;

		if (!(report->all || (row_stands_out(row) && !said_above)) || !has_room(&part))
			continue;
		if (part.room == ROOM_FOR_FINDINGS)
			fputs("\n#### Findings\n\n", out);
		put_group(report, &group, &part);
	}
	finish(&part, "report --all");
}

static void put_digests(const struct outline *outline, FILE *out)
{
	struct part part = { out, .room = ROOM_FOR_DIGESTS };

	VEC_EACH(digest, &outline->digests) {
		if (digest->topic <= TOPIC_SENSITIVE)
			continue;
		if (part.room == ROOM_FOR_DIGESTS)
			fputs("\n#### What else happened\n\n", out);
		part.room -= fprintf(out, "- **%s**: %s%s%s", digest->label, digest->figure,
				     digest->where[0] ? " " : "", digest->where);
		VEC_EACH(example, &digest->examples)
			if (has_room(&part))
				put(&part, example == digest->examples.items ? ": " : ", ",
				    xstrdup(*example));
		fputs(digest->count > digest->examples.count ? ", ...\n" : "\n", out);
	}
}

void report_write_markdown(const struct report *report, FILE *out)
{
	AUTO(outline_clear) struct outline outline = { 0 };

	outline_build(report, &outline);
	fprintf(out, "### limen: %s\n", outline.headline);
	put_runs(report, out);
	put_unlisted(report, out);
	put_findings(report, out);
	put_digests(&outline, out);
	VEC_EACH(caveat, &outline.caveats)
		fprintf(out, "\nNote: %s.\n", *caveat);
}
