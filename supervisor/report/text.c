/* The report for a terminal: worst first, and short unless --all is given. */
#include "supervisor/report/text.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "supervisor/report/group.h"
#include "supervisor/report/words.h"

enum {
	COMMANDS_PER_GROUP = 3,
	GROUPS_PER_LEVEL = 12,
	RUNS_IN_FULL = 3,
	COMMAND_WIDTH = 160,
	ASKED_WIDTH = 80,
	TARGET_COLUMN = 48,
};

struct page {
	const struct report *report;
	const struct outline *outline;
	const struct palette *ink;
	FILE *out;
};

/* Prints and frees text, after a label in the margin. */
static void put_field(const struct page *page, const char *label, char *text)
{
	fprintf(page->out, "%s%-8s %s%s\n", page->ink->dim, label, page->ink->reset, text);
	free(text);
}

static void put_audit(const struct page *page, const struct record *record)
{
	const struct palette *ink = page->ink;
	AUTO(strings_clear) struct strings gaps = { 0 };
	AUTO_FREE char *sensor = text_escape(record->sensor[0] ? record->sensor : "unknown");

	record_gaps(record, &gaps);
	put_field(page, "Audit",
		  xasprintf("%s%s%s, sensor %s%s%s",
			    gaps.count ? ink->level[LEVEL_ALERT] : ink->good,
			    gaps.count ? "incomplete" : "complete", ink->reset, sensor,
			    gaps.count ? "" : ", no events lost",
			    record->blind_spots.count ? ""
			    : gaps.count	      ? ", blind spots not known"
						      : ", no blind spots"));
	VEC_EACH(gap, &gaps)
		put_field(page, "", xstrdup(*gap));
	VEC_EACH(spot, &record->blind_spots) {
		AUTO_FREE char *what = text_escape(spot->what);
		AUTO_FREE char *times = words_count(spot->count, "time");

		put_field(page, "", xasprintf("blind spot: %s (%s)", what, times));
	}
}

static void put_grants(const struct page *page, const struct record *record)
{
	VEC_EACH(grant, &record->grants) {
		AUTO_FREE char *rule = words_rule(record, record_rule(record, grant->rule));
		AUTO_FREE char *when = words_duration(grant->ms);

		put_field(page, grant == record->grants.items ? "Granted" : "",
			  xasprintf("%s after %s", rule, when));
	}
}

static void put_run(const struct page *page, const struct record *record)
{
	AUTO_FREE char *id = text_escape(record->id);
	AUTO_FREE char *cwd = words_target(record, record->cwd);
	AUTO_FREE char *outcome = words_outcome(record);
	AUTO_FREE char *duration = words_duration(record->ms);

	put_field(page, "Run",
		  xasprintf("%s%s%s in %s, %s after %s", page->ink->bold, id, page->ink->reset, cwd,
			    outcome, duration));
	put_field(page, "Command", words_command(record->command.items, COMMAND_WIDTH));
	put_grants(page, record);
	put_audit(page, record);
}

/* Of many runs, those that saw everything share one line. */
static void put_runs(const struct page *page)
{
	const struct records *records = page->report->records;
	bool brief = records->count > RUNS_IN_FULL && !page->report->all;
	AUTO(strings_clear) struct strings sensors = { 0 };
	size_t folded = 0;

	VEC_EACH(record, records) {
		const char *sensor = (*record)->sensor;

		if (!brief || !record_is_complete(*record) || (*record)->blind_spots.count) {
			put_run(page, *record);
			continue;
		}
		folded++;
		if (!strings_has(&sensors, sensor))
			strings_add(&sensors, sensor);
	}
	if (!folded)
		return;

	AUTO_FREE char *names = text_shell_line(sensors.items);

	put_field(page, "Runs",
		  xasprintf("%zu complete, sensor %s, no events lost, no blind spots", folded,
			    names));
}

static void put_numbers(const struct page *page, const struct row *row)
{
	AUTO(command_ids_clear) struct command_ids numbers = { 0 };

	rows_commands(page->report, row, 1, &numbers);
	for (size_t i = 0; i < numbers.count && i <= COMMANDS_PER_GROUP; i++) {
		if (i == COMMANDS_PER_GROUP)
			fputs(" ...", page->out);
		else
			fprintf(page->out, "%s#%" PRIu32, i ? " " : "  ",
				command_ids_items(&numbers)[i]);
	}
}

static void put_row(const struct page *page, const struct row *row, int width, bool numbered)
{
	const struct record_access *access = row_access(row);
	const struct palette *ink = page->ink;
	AUTO_FREE char *target = words_row_target(row);
	AUTO_FREE char *program = words_program(row_program(row));

	fprintf(page->out, "  %s%-9s%s%-8s%s%-*s%s  by %s", ink->level[access->level],
		row_failed(row) ? "failed" : verdict_names[access->verdict], ink->reset,
		op_names[access->op], access->level >= LEVEL_NOTICE ? ink->bold : "", width, target,
		ink->reset, program);
	if (row->count > 1) {
		AUTO_FREE char *times = words_count(row->count, "time");

		fprintf(page->out, ", %s", times);
	}
	if (page->report->baseline && !row->known)
		fputs(" (new)", page->out);
	if (numbered)
		put_numbers(page, row);
	fputc('\n', page->out);
}

static void put_detail(const struct page *page, const char *label, char *text)
{
	if (text)
		fprintf(page->out, "%11s%s%-8s%s%s\n", "", page->ink->dim, label, page->ink->reset,
			text);
	free(text);
}

/* An install script is what a reader looks for, so those are named before the rest. */
static void put_commands(const struct page *page, const struct command_ids *numbers)
{
	size_t most = page->report->all ? numbers->count : COMMANDS_PER_GROUP, shown = 0;

	for (int scripts = 1; scripts >= 0; scripts--) {
		for (size_t i = 0; i < numbers->count && shown < most; i++) {
			command_id number = command_ids_items(numbers)[i];

			if (scripts == !!report_command(page->report, number).command->package)
				put_detail(page, shown++ ? "" : "command",
					   words_numbered(page->report, number, ASKED_WIDTH));
		}
	}
	if (shown == numbers->count)
		return;

	AUTO_FREE char *more = words_count(numbers->count - shown, NULL);

	put_detail(page, "", xasprintf("and %s more; --by command lists them", more));
}

static void put_group(const struct page *page, const struct group *group)
{
	const struct row *first = group->rows;
	const struct record_access *access = row_access(first);
	size_t brief = group_brief(group), shown = page->report->all ? group->count : brief;
	AUTO(command_ids_clear) struct command_ids commands = { 0 };
	AUTO(permits_clear) struct permits permits = { 0 };
	size_t width = 0;

	for (size_t i = 0; i < brief; i++) {
		AUTO_FREE char *target = words_row_target(&first[i]);

		if (strlen(target) > width && strlen(target) <= TARGET_COLUMN)
			width = strlen(target);
	}
	if (row_stands_out(first))
		rows_commands(page->report, first, group->count, &commands);
	for (size_t i = 0; i < shown; i++)
		put_row(page, &first[i], (int)width,
			!row_stands_out(first) || (group->count > 1 && commands.count > 1));
	if (shown < group->count) {
		AUTO_FREE char *more = words_count(group->count - shown, NULL);
		size_t length = sighting_folder_length(first->sightings);
		bool slash = length > 1 && access->target[length - 1] == '/';
		AUTO_FREE char *parent = xstrndup(access->target, length - slash);
		AUTO_FREE char *folder = words_target(row_record(first), parent);

		put_detail(page, "",
			   xasprintf("and %s more %s %s", more,
				     access->target[0] == '/' ? "in" : "on",
				     access->target[0] == '/' ? folder : "the network"));
	}
	put_detail(page, "why", words_reason(first));
	put_commands(page, &commands);
	put_detail(page, "rule", words_rule(row_record(first), row_rule(first)));
	group_permits(group, shown, &permits);
	VEC_EACH(option, &permits.options)
		put_detail(page, "permit", xstrdup(*option));
	put_detail(page, "", TAKE(permits.replaces));
}

struct section {
	const char *noun;
	enum level level, colour;
	bool sensitive;
};

static bool is_in_section(const struct report *report, const struct section *section,
			  const struct row *row)
{
	return row_access(row)->level == section->level &&
	       row_is_sensitive(row) == section->sensitive && (report->all || row_stands_out(row));
}

static void put_section(const struct page *page, const struct section *section)
{
	const struct report *report = page->report;
	size_t total = 0, groups = 0, folded = 0;

	VEC_EACH(row, &report->rows)
		total += is_in_section(report, section, row);
	if (total == 0)
		return;

	AUTO_FREE char *title = words_count(total, section->noun);

	fprintf(page->out, "\n%s%s%s\n", page->ink->level[section->colour], title,
		page->ink->reset);
	for (struct group group = { 0 }; group_next(report, &group);) {
		if (!is_in_section(report, section, group.rows))
			continue;
		if (report->all || section->level == LEVEL_ALERT || groups++ < GROUPS_PER_LEVEL)
			put_group(page, &group);
		else
			folded += group.count;
	}
	if (folded) {
		AUTO_FREE char *more = words_count(folded, NULL);

		fprintf(page->out, "  and %s more elsewhere; --all lists them\n", more);
	}
}

static void put_digest(const struct page *page, const struct digest *digest)
{
	fprintf(page->out, "%s%-8s %s%s%s%s", page->ink->dim, digest->label, page->ink->reset,
		digest->figure, digest->where[0] ? " " : "", digest->where);
	VEC_EACH(example, &digest->examples)
		fprintf(page->out, "%s%s", example == digest->examples.items ? ": " : ", ",
			*example);
	fputs(digest->count > digest->examples.count ? ", ...\n" : "\n", page->out);
}

static void put_allowed(const struct page *page)
{
	uint64_t allowed = 0;

	VEC_EACH(record, page->report->records) {
		allowed += (*record)->omitted;
		VEC_EACH(access, &(*record)->accesses)
			allowed += access->verdict == VERDICT_ALLOWED;
	}

	AUTO_FREE char *total = words_count(allowed, "access");

	put_field(page, "Allowed", xasprintf("%s; --all lists everything", total));
}

static void put_all_changes(const struct page *page)
{
	const struct effects *changes = &page->outline->changes;
	AUTO_FREE char *title = words_count(changes->count, "change");

	if (changes->count)
		fprintf(page->out, "\n%s%s%s\n", page->ink->bold, title, page->ink->reset);
	VEC_EACH(change, changes)
		text_put_change(change, 2, page->out);
}

void text_put_change(const struct effect *change, int indent, FILE *out)
{
	AUTO_FREE char *what = effect_words(change);

	fprintf(out, "%*s%-10s%s", indent, "", effect_verb(change), what);
	if (change->fate != RECORD_APPLIED)
		fprintf(out, " (%s)", record_fate_names[change->fate]);
	fputc('\n', out);
}

void text_put_opening(const struct report *report, const struct outline *outline, FILE *out)
{
	const struct page page = { report, outline, palette_for(out), out };
	bool is_calm = outline->level == LEVEL_NONE && outline->complete && !outline->blind &&
		       !outline->counts[LEVEL_NONE] && !outline->counts[LEVEL_ROUTINE];

	fprintf(out, "%s%s%s\n\n",
		is_calm ? page.ink->good : page.ink->level[outline->level ?: LEVEL_NOTICE],
		outline->headline, page.ink->reset);
	put_runs(&page);
	VEC_EACH(caveat, &outline->caveats)
		put_field(&page, caveat == outline->caveats.items ? "Note" : "", xstrdup(*caveat));
}

void report_write_text(const struct report *report, FILE *out)
{
	static const struct section sections[] = {
		{ "alert", LEVEL_ALERT, LEVEL_ALERT, false },
		{ "notice", LEVEL_NOTICE, LEVEL_NOTICE, false },
		{ "sensitive read", LEVEL_NONE, LEVEL_NOTICE, true },
		{ "routine denial", LEVEL_ROUTINE, LEVEL_ROUTINE, false },
		{ "allowed access", LEVEL_NONE, LEVEL_NONE, false },
	};
	AUTO(outline_clear) struct outline outline = { 0 };
	const struct page page = { report, &outline, palette_for(out), out };

	outline_build(report, &outline);
	text_put_opening(report, &outline, out);
	ARRAY_EACH(section, sections)
		put_section(&page, section);
	if (report->all) {
		put_all_changes(&page);
		return;
	}
	fputc('\n', out);
	VEC_EACH(digest, &outline.digests)
		if (digest->topic > TOPIC_SENSITIVE)
			put_digest(&page, digest);
	put_allowed(&page);
}
