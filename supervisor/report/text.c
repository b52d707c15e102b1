/* The report for a terminal: worst first, and short unless --all is given. */
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/group.h"
#include "supervisor/report/words.h"

enum {
	ROWS_PER_GROUP = 5,
	GROUPS_PER_LEVEL = 12,
	RUNS_IN_FULL = 3,
	EXAMPLES = 4,
	COMMAND_WIDTH = 160,
	TARGET_COLUMN = 48,
};

struct page {
	const struct report *report;
	const struct palette *ink;
	FILE *out;
};

/* Prints and frees text, after a label in the margin. */
static void put_field(const struct page *page, const char *label, char *text)
{
	fprintf(page->out, "%s%-9s%s%s\n", page->ink->dim, label, page->ink->reset, text);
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
			    record->lost ? "" : ", no events lost",
			    record->blind_spots.count ? "" : ", no blind spots"));
	VEC_EACH(gap, &gaps)
		put_field(page, "", xstrdup(*gap));
	VEC_EACH(spot, &record->blind_spots) {
		AUTO_FREE char *what = text_escape(spot->what);
		AUTO_FREE char *times = words_count(spot->count, "time");

		put_field(page, "", xasprintf("blind spot: %s (%s)", what, times));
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
		if (name_index((const char *const *)sensors.items, (int)sensors.count, sensor) < 0)
			strings_add(&sensors, sensor);
	}
	if (!folded)
		return;

	AUTO_FREE char *names = text_shell_line(sensors.items);

	put_field(page, "Runs",
		  xasprintf("%zu complete, sensor %s, no events lost, no blind spots", folded,
			    names));
}

static void put_row(const struct page *page, const struct row *row, int width)
{
	const struct record_access *access = row_access(row);
	const struct palette *ink = page->ink;
	AUTO_FREE char *target = words_target(row_record(row), access->target);
	AUTO_FREE char *program = words_program(row_program(row));

	fprintf(page->out, "  %s%-9s%s%-8s%s%-*s%s  by %s", ink->level[access->level],
		verdict_names[access->verdict], ink->reset, op_names[access->op],
		access->level >= LEVEL_NOTICE ? ink->bold : "", width, target, ink->reset, program);
	if (row->count > 1) {
		AUTO_FREE char *times = words_count(row->count, "time");

		fprintf(page->out, ", %s", times);
	}
	fputs(page->report->baseline && !row->known ? " (new)\n" : "\n", page->out);
}

static void put_detail(const struct page *page, const char *label, char *text)
{
	if (text)
		fprintf(page->out, "%11s%s%-8s%s%s\n", "", page->ink->dim, label, page->ink->reset,
			text);
	free(text);
}

static void put_group(const struct page *page, const struct group *group)
{
	const struct row *first = group->rows;
	const struct record_access *access = row_access(first);
	size_t brief = group->count <= ROWS_PER_GROUP + 1 ? group->count : ROWS_PER_GROUP;
	size_t shown = page->report->all ? group->count : brief;
	size_t width = 0;

	for (size_t i = 0; i < brief; i++) {
		AUTO_FREE char *target =
			words_target(row_record(first), row_access(&first[i])->target);

		if (strlen(target) > width && strlen(target) <= TARGET_COLUMN)
			width = strlen(target);
	}
	for (size_t i = 0; i < shown; i++)
		put_row(page, &first[i], (int)width);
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
	put_detail(page, "why", access->reason ? text_escape(access->reason) : NULL);
	put_detail(page, "rule", words_rule(row_record(first), row_rule(first)));
	put_detail(page, "permit", group_permit(group, brief));
}

static bool is_spelled_out(const struct report *report, const struct row *row)
{
	return report->all || row->fails || (row_access(row)->level >= LEVEL_NOTICE && !row->known);
}

/* Returns how many rows the level has to show. */
static size_t put_level(const struct page *page, enum level level)
{
	static const char *const nouns[LEVEL_COUNT] = { "allowed access", "routine denial",
							"notice", "alert" };
	const struct report *report = page->report;
	size_t total = 0, groups = 0, folded = 0;

	VEC_EACH(row, &report->rows)
		total += row_access(row)->level == level && is_spelled_out(report, row);
	if (total == 0)
		return 0;

	AUTO_FREE char *title = words_count(total, nouns[level]);

	fprintf(page->out, "\n%s%s%s\n", page->ink->level[level], title, page->ink->reset);
	for (struct group group = { 0 }; group_next(report, &group);) {
		if (row_access(group.rows)->level != level || !is_spelled_out(report, group.rows))
			continue;
		if (report->all || level == LEVEL_ALERT || groups++ < GROUPS_PER_LEVEL)
			put_group(page, &group);
		else
			folded += group.count;
	}
	if (folded) {
		AUTO_FREE char *more = words_count(folded, NULL);

		fprintf(page->out, "  and %s more elsewhere; --all lists them\n", more);
	}
	return total;
}

static bool is_in_project(const struct row *row)
{
	return row_record(row)->project[0] &&
	       path_within(row_access(row)->target, row_record(row)->project);
}

static bool is_change_in_project(const struct row *row)
{
	return sighting_is_change(row->sightings) && is_in_project(row);
}

static bool is_change_elsewhere(const struct row *row)
{
	return sighting_is_change(row->sightings) && !is_in_project(row);
}

static bool is_contact(const struct row *row)
{
	return row_access(row)->verdict == VERDICT_ALLOWED && row_access(row)->op == OP_CONNECT;
}

static bool is_routine(const struct row *row)
{
	return row_access(row)->level == LEVEL_ROUTINE;
}

static bool is_known_finding(const struct row *row)
{
	return row->known && row_access(row)->level >= LEVEL_NOTICE;
}

/* One line that counts the targets of some rows and names the first few. */
static void put_digest(const struct page *page, const char *label, const char *noun,
		       const char *where, bool (*selects)(const struct row *))
{
	AUTO(strings_clear) struct strings examples = { 0 };
	AUTO(strings_clear) struct strings of_git = { 0 }; /* these only fill up the line */
	const char *previous = "";
	size_t count = 0;

	VEC_EACH(row, &page->report->rows) {
		const char *target = row_access(row)->target;

		if (!selects(row) || strcmp(target, previous) == 0)
			continue;
		previous = target;
		count++;

		struct strings *list = strstr(target, "/.git/") ? &of_git : &examples;

		if (list->count == EXAMPLES)
			continue;

		const struct record *record = row_record(row);
		const char *inside =
			is_in_project(row) ? path_below(target, record->project) : NULL;
		AUTO_FREE char *name = words_target(record, inside && inside[0] ? inside : target);

		strings_add(list, name);
	}
	if (count == 0)
		return;
	VEC_EACH(name, &of_git)
		if (examples.count < EXAMPLES)
			strings_add(&examples, *name);

	AUTO_FREE char *total = words_count(count, noun);

	fprintf(page->out, "%s%-9s%s%s%s", page->ink->dim, label, page->ink->reset, total, where);
	VEC_EACH(example, &examples)
		fprintf(page->out, "%s%s", example == examples.items ? ": " : ", ", *example);
	fputs(count > EXAMPLES ? ", ...\n" : "\n", page->out);
}

static void put_totals(const struct page *page)
{
	uint64_t allowed = 0;

	VEC_EACH(record, page->report->records) {
		allowed += (*record)->omitted;
		VEC_EACH(access, &(*record)->accesses)
			allowed += access->verdict == VERDICT_ALLOWED;
	}

	AUTO_FREE char *total = words_count(allowed, "access");

	fputc('\n', page->out);
	put_digest(page, "Baseline", "known finding", "", is_known_finding);
	put_digest(page, "Changed", "path", " in the project", is_change_in_project);
	put_digest(page, "Changed", "path", " elsewhere", is_change_elsewhere);
	put_digest(page, "Reached", "destination", "", is_contact);
	put_digest(page, "Routine", "denial", "", is_routine);
	put_field(page, "Allowed", xasprintf("%s; --all lists everything", total));
}

void report_write_text(const struct report *report, FILE *out)
{
	const struct page page = { report, palette_for(out), out };

	put_runs(&page);

	size_t findings = put_level(&page, LEVEL_ALERT);

	findings += put_level(&page, LEVEL_NOTICE);
	if (findings == 0)
		fprintf(out, "\nNo %salerts or notices.\n", report->baseline ? "new " : "");
	put_level(&page, LEVEL_ROUTINE);
	put_level(&page, LEVEL_NONE);
	if (!report->all)
		put_totals(&page);
}
