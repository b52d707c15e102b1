#include "supervisor/report/report.h"

#include <string.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/deed.h"
#include "supervisor/report/merge.h"
#include "supervisor/report/port.h"
#include "supervisor/report/writers.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

size_t sighting_folder_length(const struct sighting *sighting)
{
	const char *target = sighting->access->target;
	const char *in_home = sighting->access->verdict == VERDICT_DIVERTED
				      ? path_below(target, sighting->record->home)
				      : NULL;

	if (in_home)
		return (size_t)(strchrnul(in_home, '/') - target);
	return target[0] == '/' ? (size_t)(strrchr(target, '/') + 1 - target) : 0;
}

static int compare_folders(const struct sighting *a, const struct sighting *b)
{
	size_t length_a = sighting_folder_length(a), length_b = sighting_folder_length(b);
	int order = memcmp(a->access->target, b->access->target,
			   length_a < length_b ? length_a : length_b);

	return order ? order : ORDER(length_a, length_b);
}

static const char *exe_of(const struct sighting *sighting)
{
	return record_program(sighting->record, sighting->access->program)->exe;
}

static int compare_keys(const struct sighting *a, const struct sighting *b)
{
	int order = compare_folders(a, b);

	if (!order)
		order = strcmp(a->access->target, b->access->target);
	if (!order)
		order = ORDER(a->access->op, b->access->op);
	if (!order)
		order = ORDER(a->access->verdict, b->access->verdict);
	return order ? order : strcmp(exe_of(a), exe_of(b));
}

static int compare_sightings(const void *first, const void *second)
{
	const struct sighting *a = first, *b = second;
	int order = compare_keys(a, b);

	if (!order)
		order = ORDER(b->access->level, a->access->level);
	if (!order)
		order = ORDER(a->record->started_ms, b->record->started_ms);
	if (!order && a->record != b->record)
		order = strcmp(a->record->path, b->record->path);
	return order ? order : ORDER(a->access->id, b->access->id);
}

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = first, *b = second;
	int order = ORDER(row_access(b)->level, row_access(a)->level);

	if (!order)
		order = ORDER(a->folder, b->folder);
	if (!order)
		order = ORDER(row_access(a)->verdict, row_access(b)->verdict);
	if (!order && row_rule(a) != row_rule(b))
		order = strcmp(row_rule(a)->text, row_rule(b)->text);
	return order ? order : ORDER(a->sightings, b->sightings);
}

static void merge_sightings(struct report *report)
{
	struct row *row = NULL;
	uint32_t folder = 0;

	VEC_EACH(sighting, &report->sightings) {
		if (row && compare_folders(row->sightings, sighting) != 0)
			folder++;
		if (!row || compare_keys(row->sightings, sighting) != 0)
			row = VEC_PUSH(&report->rows, { .sightings = sighting, .folder = folder });
		row->sighting_count++;
		row->count += sighting->access->count;
	}
}

void report_build(struct report *report, const struct records *records)
{
	report->records = records;
	report->commands_before = xcalloc(records->count + 1, sizeof(*report->commands_before));
	for (size_t i = 0; i < records->count; i++)
		report->commands_before[i + 1] =
			report->commands_before[i] + records->items[i]->commands.count;
	VEC_EACH(record, records)
		VEC_EACH(access, &(*record)->accesses)
			VEC_PUSH(&report->sightings, { *record, access });
	if (report->sightings.count == 0)
		return;
	qsort(report->sightings.items, report->sightings.count, sizeof(struct sighting),
	      compare_sightings);
	merge_sightings(report);
	qsort(report->rows.items, report->rows.count, sizeof(struct row), compare_rows);
	writers_find(report);
}

void report_clear(struct report *report)
{
	deeds_clear(&report->unlisted);
	free(report->commands_before);
	free(report->rows.items);
	free(report->sightings.items);
	*report = (struct report){ 0 };
}

const struct record_program *row_program(const struct row *row)
{
	return record_program(row_record(row), row_access(row)->program);
}

const struct rule *row_rule(const struct row *row)
{
	return record_rule(row_record(row), row_access(row)->rule);
}

struct report_command report_command(const struct report *report, command_id number)
{
	size_t low = 0, high = report->records->count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (report->commands_before[middle + 1] < number)
			low = middle + 1;
		else
			high = middle;
	}

	const struct record *record = report->records->items[low];

	return (struct report_command){
		record, &record->commands.items[number - report->commands_before[low] - 1]
	};
}

command_id report_command_number(const struct report *report, const struct record *record,
				 command_id id)
{
	const struct record_command *command = record_command(record, id);

	return command ? report->commands_before[record->place] + 1 +
				 (command - record->commands.items)
		       : 0;
}

static void add_series(const struct series *series, struct command_ids *numbers)
{
	VEC_EACH(span, series)
		for (uint32_t i = 0; i < span->count; i++)
			command_ids_add(numbers, span->first + i * span->step);
}

void report_add_commands(const struct report *report, const struct record *record,
			 const void *source, const struct command_ids *ids,
			 struct command_ids *numbers)
{
	const struct echo *echo = merge_echo(report->merge, source);

	for (size_t i = 0; i < ids->count; i++)
		command_ids_add(numbers,
				report_command_number(report, record, command_ids_items(ids)[i]));
	if (echo)
		add_series(&echo->commands, numbers);
}

void rows_commands(const struct report *report, const struct row *rows, size_t count,
		   struct command_ids *numbers)
{
	for (size_t i = 0; i < count; i++)
		for (const struct sighting *sighting = rows[i].sightings;
		     sighting < row_end(&rows[i]); sighting++)
			report_add_commands(report, sighting->record, sighting->access,
					    &sighting->access->commands, numbers);
	command_ids_sort(numbers);
}

void row_runs(const struct report *report, const struct row *row, struct command_ids *places)
{
	for (const struct sighting *sighting = row->sightings; sighting < row_end(row);
	     sighting++) {
		const struct echo *echo = merge_echo(report->merge, sighting->access);

		command_ids_add(places, sighting->record->place + 1);
		if (echo)
			add_series(&echo->runs, places);
	}
	command_ids_sort(places);
}

void sighting_programs(const struct sighting *sighting, struct command_ids *programs)
{
	const struct record_repeat *repeats = sighting->record->repeats.items;
	size_t low = 0, count = sighting->record->repeats.count;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (repeats[middle].access < sighting->access->id)
			low = middle + 1;
		else
			high = middle;
	}
	command_ids_add(programs, sighting->access->program);
	for (; low < count && repeats[low].access == sighting->access->id; low++)
		command_ids_add(programs, repeats[low].program);
}

bool row_is_of_no_command(const struct row *row)
{
	for (const struct sighting *sighting = row->sightings; sighting < row_end(row);
	     sighting++) {
		AUTO(command_ids_clear) struct command_ids programs = { 0 };
		bool found = !sighting->access->program;

		sighting_programs(sighting, &programs);
		for (size_t i = 0; i < programs.count; i++)
			found |= !record_program(sighting->record, command_ids_items(&programs)[i])
					  ->command;
		if (found)
			return true;
	}
	return false;
}

bool row_failed(const struct row *row)
{
	for (const struct sighting *sighting = row->sightings; sighting < row_end(row); sighting++)
		if (!sighting->access->failed)
			return false;
	return true;
}

const char *row_name(const struct row *row)
{
	for (const struct sighting *sighting = row->sightings; sighting < row_end(row); sighting++)
		if (sighting->access->name)
			return sighting->access->name;
	return NULL;
}

bool report_lists(const struct report *report, const struct row *row)
{
	return report->all || row->fails || row_access(row)->level != LEVEL_NONE ||
	       row_is_sensitive(row);
}

bool sighting_is_temporary(const struct sighting *sighting)
{
	static const char *const folders[] = { "/tmp", "/var/tmp", "/dev/shm", INSIDE_DIR };
	const struct record *record = sighting->record;
	const char *target = sighting->access->target;
	enum directive_id rule = record_rule(record, sighting->access->rule)->directive;
	bool inside = false;

	ARRAY_EACH(folder, folders)
		inside = inside || path_within(target, *folder);

	/* The home, the project and granted folders are the host's, wherever they lie. */
	return inside && sighting->access->level == LEVEL_NONE &&
	       !path_within(target, record->home) && !path_within(target, record->project) &&
	       rule != D_RO && rule != D_RW && rule != D_SOCKET;
}

bool sighting_is_change(const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;
	bool thrown_away = rule_is(record_rule(sighting->record, access->rule), D_HOME, "hidden");

	return access->verdict == VERDICT_ALLOWED && !thrown_away &&
	       (access->op == OP_WRITE || access->op == OP_DELETE) &&
	       !path_within(access->target, "/dev") && !path_within(access->target, "/proc") &&
	       !sighting_is_temporary(sighting);
}

bool sighting_has_permit(const struct sighting *sighting)
{
	return sighting->access->verdict != VERDICT_ALLOWED &&
	       !is_blanked(sighting->access->target);
}

struct refusal row_refusal(const struct row *row)
{
	return row_own_refusal(row->inner ?: row);
}

struct refusal row_own_refusal(const struct row *row)
{
	const struct sighting *sighting = row->sightings;
	const struct record_access *access = sighting->access;
	unsigned port = port_wanted(sighting->record, access);

	for (size_t i = 1; port && i < row->sighting_count; i++)
		if (port_wanted(sighting[i].record, sighting[i].access) != port)
			port = 0;
	return (struct refusal){
		.op = access->op,
		.target = access->target,
		.rule = record_rule(sighting->record, access->rule),
		.home = sighting->record->home,
		.project = sighting->record->project,
		.port = port,
		.missing = access->created,
		.directory = access->directory,
		.diverted = access->verdict == VERDICT_DIVERTED,
	};
}
