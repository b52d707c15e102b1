/* The text report as a story: each command in order, with its findings, changes and hosts. */
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "supervisor/record/requests.h"
#include "supervisor/report/group.h"
#include "supervisor/report/requests.h"
#include "supervisor/report/text.h"
#include "supervisor/report/words.h"

enum {
	INDENT = 6,
	LINES_PER_PART = 6,
	COMMAND_WIDTH = 160,
};

enum part {
	PART_FINDINGS,
	PART_CHANGES,
	PART_HOSTS,
	PART_REQUESTS,
};

/* One thing that one command did. Command 0 is the started program itself. */
struct deed {
	command_id command;
	enum part part;
	uint32_t index; /* among the rows, the changes or the requests */
};

struct story {
	const struct report *report;
	struct outline outline;
	struct request_rows requests;
	VEC(struct deed) deeds;
	const struct palette *ink;
	FILE *out;
};

static void add_deeds(struct story *story, const struct command_ids *commands, bool itself,
		      enum part part, size_t index)
{
	if (itself || commands->count == 0)
		VEC_PUSH(&story->deeds, { 0, part, index });
	for (size_t i = 0; i < commands->count; i++)
		VEC_PUSH(&story->deeds, { command_ids_items(commands)[i], part, index });
}

static int compare_deeds(const void *first, const void *second)
{
	const struct deed *a = first, *b = second;

	if (a->command != b->command)
		return a->command > b->command ? 1 : -1;
	return ((int)a->part - (int)b->part) ?: (a->index > b->index) - (a->index < b->index);
}

static void gather(struct story *story)
{
	const struct report *report = story->report;

	VEC_EACH(row, &report->rows) {
		AUTO(command_ids_clear) struct command_ids commands = { 0 };
		bool is_finding = row_stands_out(row) ||
				  (report->all && row_access(row)->level != LEVEL_NONE);

		if (!is_finding && !outline_counts(TOPIC_REACHED, row) &&
		    !outline_counts(TOPIC_FAILED, row))
			continue;
		rows_commands(report, row, 1, &commands);
		add_deeds(story, &commands, row_is_of_no_command(row),
			  is_finding ? PART_FINDINGS : PART_HOSTS, row - report->rows.items);
	}
	VEC_EACH(change, &story->outline.changes)
		add_deeds(story, &change->commands, change->by_itself, PART_CHANGES,
			  change - story->outline.changes.items);
	VEC_EACH(row, &story->requests)
		add_deeds(story, &row->commands, row->of_no_command, PART_REQUESTS,
			  row - story->requests.items);
	if (story->deeds.count)
		qsort(story->deeds.items, story->deeds.count, sizeof(struct deed), compare_deeds);
}

static void put_finding(const struct story *story, const struct row *row)
{
	const struct palette *ink = story->ink;
	enum level level = row_access(row)->level;
	AUTO_FREE char *sentence = words_sentence(row);
	AUTO_FREE char *reason = words_reason(row);
	AUTO(permits_clear) struct permits permits = { 0 };

	fprintf(story->out, "%*s%s%-10s%s%s", INDENT, "",
		ink->level[row_is_sensitive(row) ? LEVEL_NOTICE : level], words_level(row),
		ink->reset, sentence);
	if (reason)
		fprintf(story->out, " (%s)", reason);
	fputc('\n', story->out);
	group_permits(&(struct group){ row, 1 }, 1, &permits);
	VEC_EACH(option, &permits.options)
		fprintf(story->out, "%*s%spermit%s  %s\n", INDENT + 10, "", ink->dim, ink->reset,
			*option);
	if (permits.replaces)
		fprintf(story->out, "%*s%s\n", INDENT + 18, "", permits.replaces);
}

static void put_deed(const struct story *story, const struct deed *deed)
{
	if (deed->part == PART_REQUESTS) {
		AUTO_FREE char *text = request_describe(story->requests.items[deed->index].request);

		fprintf(story->out, "%*s%-10s%s\n", INDENT, "", "request", text);
		return;
	}
	if (deed->part == PART_CHANGES) {
		text_put_change(&story->outline.changes.items[deed->index], INDENT, story->out);
		return;
	}

	const struct row *row = &story->report->rows.items[deed->index];
	AUTO_FREE char *target = words_row_target(row);
	AUTO_FREE char *program = words_program(row_program(row));

	if (deed->part == PART_FINDINGS)
		put_finding(story, row);
	else
		fprintf(story->out, "%*s%-10s%s  by %s\n", INDENT, "",
			row_failed(row) ? "failed" : "reached", target, program);
}

/* Prints the deeds of one command, which start at next. Returns where they end. */
static size_t put_deeds(const struct story *story, command_id command, size_t next)
{
	static const char *const nouns[] = { "more finding", "more change", "more destination",
					     "more request" };
	const struct deed *deeds = story->deeds.items;

	while (next < story->deeds.count && deeds[next].command == command) {
		enum part part = deeds[next].part;
		size_t shown = 0, folded = 0;

		for (; next < story->deeds.count && deeds[next].command == command &&
		       deeds[next].part == part;
		     next++) {
			bool is_alert =
				part == PART_FINDINGS &&
				row_access(&story->report->rows.items[deeds[next].index])->level ==
					LEVEL_ALERT;

			if (shown++ < LINES_PER_PART || is_alert || story->report->all)
				put_deed(story, &deeds[next]);
			else
				folded++;
		}

		AUTO_FREE char *more = words_count(folded, nouns[part]);

		if (folded)
			fprintf(story->out, "%*sand %s; --all lists them\n", INDENT, "", more);
	}
	return next;
}

static void put_command(const struct story *story, command_id number)
{
	const struct report *report = story->report;
	const struct palette *ink = story->ink;
	struct report_command found = report_command(report, number);
	command_id parent = report_command_number(report, found.record, found.command->parent);
	AUTO_FREE char *text = words_asked(found.command, report->all ? SIZE_MAX : COMMAND_WIDTH);
	AUTO_FREE char *time = words_duration(found.command->ms);

	if (report->records->count > 1 && found.command == found.record->commands.items) {
		AUTO_FREE char *id = text_escape(found.record->id);

		fprintf(story->out, "\n%sRun %s%s\n", ink->dim, id, ink->reset);
	}
	fprintf(story->out, "#%-4" PRIu32 " %s%s%s  %sat %s", number, ink->bold, text, ink->reset,
		ink->dim, time);
	if (parent)
		fprintf(story->out, ", from #%" PRIu32, parent);
	fprintf(story->out, "%s\n", ink->reset);
}

void report_write_by_command(const struct report *report, FILE *out)
{
	struct story story = { report, .ink = palette_for(out), .out = out };

	outline_build(report, &story.outline);
	request_rows_build(report, &story.requests);
	gather(&story);
	text_put_opening(report, &story.outline, out);
	fputc('\n', out);
	if (story.deeds.count && story.deeds.items[0].command == 0)
		fprintf(out, "#0    %s" WORDS_ITSELF "%s\n", story.ink->bold, story.ink->reset);
	else if (report_command_count(report) == 0)
		fputs(story.outline.complete ? "It started no commands.\n"
					     : "No commands are recorded.\n",
		      out);

	size_t next = put_deeds(&story, 0, 0);

	for (command_id number = 1; number <= report_command_count(report); number++) {
		put_command(&story, number);
		next = put_deeds(&story, number, next);
	}
	free(story.deeds.items);
	request_rows_clear(&story.requests);
	outline_clear(&story.outline);
}
