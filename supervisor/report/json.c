/* The report for scripts. Rows are written one at a time, so a large one is never held twice. */
#include "supervisor/report/effects.h"
#include "supervisor/report/requests.h"

#define REPORT_FORMAT 1
#define PARENT_LIMIT 32

static json_t *grants_json(const struct record *record)
{
	json_t *grants = json_array();

	VEC_EACH(grant, &record->grants) {
		const struct rule *rule = record_rule(record, grant->rule);

		json_array_append_new(
			grants, json_pack("{sI so so sb}", "ms", (json_int_t)grant->ms, "text",
					  json_from_bytes(rule->text), "source",
					  json_from_bytes(rule->source.text), "once", grant->once));
	}
	return grants;
}

json_t *report_run_json(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	json_t *blind_spots = json_array();

	record_gaps(record, &gaps);
	VEC_EACH(spot, &record->blind_spots)
		json_array_append_new(blind_spots,
				      json_pack("{so sI}", "what", json_from_bytes(spot->what),
						"count", (json_int_t)spot->count));
	/* clang-format off */
	return must_alloc(json_pack("{so so so so so so so sI so so sb sb sI so so so sb sb}",
		"id", json_from_bytes(record->id),
		"command", json_from_words(record->command.items),
		"cwd", json_from_bytes(record->cwd),
		"project", json_from_bytes(record->project),
		"home", json_from_bytes(record->home),
		"agent", json_from_bytes(record->agent),
		"started", json_from_bytes(record->started),
		"ms", (json_int_t)record->ms,
		"status", record->ended ? json_integer(record->status) : json_null(),
		"sensor", json_from_bytes(record->sensor),
		"complete", gaps.count == 0,
		"running", record->running,
		"lost", (json_int_t)record->lost,
		"blind_spots", blind_spots,
		"gaps", json_from_words(gaps.items),
		"grants", grants_json(record),
		"exact_commands", record->format >= 2,
		"exact_changes", record->knows_changes));
	/* clang-format on */
}

static json_t *bytes_or_null(const char *bytes)
{
	return bytes ? json_from_bytes(bytes) : NULL;
}

static json_t *numbers_json(const struct command_ids *numbers)
{
	json_t *array = json_array();

	for (size_t i = 0; i < numbers->count; i++)
		json_array_append_new(array, json_integer(command_ids_items(numbers)[i]));
	return array;
}

static json_t *run_ids(const struct report *report, const struct row *row)
{
	AUTO(command_ids_clear) struct command_ids places = { 0 };
	json_t *ids = json_array();

	row_runs(report, row, &places);
	for (size_t i = 0; i < places.count; i++)
		json_array_append_new(
			ids,
			json_from_bytes(
				report->records->items[command_ids_items(&places)[i] - 1]->id));
	return ids;
}

static json_t *parents(const struct row *row)
{
	json_t *chain = json_array();
	const struct record_program *program = row_program(row);

	while (json_array_size(chain) < PARENT_LIMIT &&
	       (program = record_program(row_record(row), program->parent))->id)
		json_array_append_new(chain, json_from_bytes(program->exe));
	return chain;
}

static json_t *permit(const struct row *row)
{
	if (!sighting_has_permit(row->sightings))
		return NULL;

	struct refusal refusal = row_refusal(row);
	AUTO_FREE char *option = permit_option(&refusal);
	AUTO_FREE char *line = permit_line(&refusal);

	if (!option)
		return NULL;
	return json_pack("{so so so*}", "option", json_from_bytes(option), "line",
			 json_from_bytes(line), "replaces_rule",
			 permit_replaces_rule(&refusal) ? json_true() : NULL);
}

static json_t *row_json(const struct report *report, const struct row *row)
{
	const struct record_access *access = row_access(row);
	AUTO(command_ids_clear) struct command_ids commands = { 0 };

	rows_commands(report, row, 1, &commands);
	/* clang-format off */
	return json_pack("{ss so ss ss sI so so so so s{so so} so* so* so* so* so* so*}",
		"op", op_names[access->op],
		"target", json_from_bytes(access->target),
		"verdict", verdict_names[access->verdict],
		"level", level_names[access->level],
		"count", (json_int_t)row->count,
		"exe", json_from_bytes(row_program(row)->exe),
		"parents", parents(row),
		"runs", run_ids(report, row),
		"commands", numbers_json(&commands),
		"rule",
			"text", json_from_bytes(row_rule(row)->text),
			"source", json_from_bytes(row_rule(row)->source.text),
		"reason", bytes_or_null(access->reason),
		"sensitive", bytes_or_null(access->sensitive),
		"name", bytes_or_null(row_name(row)),
		"failed", row_failed(row) ? json_true() : NULL,
		"permit", permit(row),
		"new", report->baseline ? json_boolean(!row->known) : NULL);
	/* clang-format on */
}

static json_t *command_json(const struct report *report, command_id number)
{
	struct report_command found = report_command(report, number);
	command_id parent = report_command_number(report, found.record, found.command->parent);

	/* clang-format off */
	return json_pack("{sI so sI so so* so*}",
		"id", (json_int_t)number,
		"run", json_from_bytes(found.record->id),
		"ms", (json_int_t)found.command->ms,
		"text", json_from_bytes(found.command->text),
		"parent", parent ? json_integer(parent) : NULL,
		"package", bytes_or_null(found.command->package));
	/* clang-format on */
}

static json_t *change_json(const struct effect *change)
{
	bool branch = change->subject == EFFECT_OF_BRANCH;

	/* clang-format off */
	return json_pack("{so ss so* so* ss so}",
		branch ? "repository" : "path", json_from_bytes(change->path),
		"change", record_change_names[change->kind],
		branch ? "name" : "from", bytes_or_null(change->other),
		"commits", branch ? json_integer((json_int_t)change->commits) : NULL,
		"fate", record_fate_names[change->fate],
		"commands", numbers_json(&change->commands));
	/* clang-format on */
}

static void put_changes(const struct effects *changes, enum effect_subject subject, FILE *out)
{
	size_t written = 0;

	VEC_EACH(change, changes)
		if (change->subject == subject)
			report_put_json(out, change_json(change), &written);
}

void report_put_json(FILE *out, json_t *item, size_t *written)
{
	/* JSON lets C1 controls and direction overrides through unescaped; terminals obey them. */
	AUTO_FREE char *text = must_alloc(json_dumps(item, JSON_ENSURE_ASCII));

	fprintf(out, "%s\n  %s", (*written)++ ? "," : "", text);
	json_decref(item);
}

static void put_requests(const struct report *report, FILE *out)
{
	AUTO(request_rows_clear) struct request_rows rows = { 0 };
	size_t written = 0;

	request_rows_build(report, &rows);
	VEC_EACH(row, &rows) {
		json_object_set_new(row->request, "count", json_integer((json_int_t)row->count));
		json_object_set_new(row->request, "commands", numbers_json(&row->commands));
		report_put_json(out, json_incref(row->request), &written);
	}
}

void report_write_json(const struct report *report, FILE *out)
{
	AUTO(effects_clear) struct effects changes = { 0 };
	size_t runs = 0, commands = 0, rows = 0;

	effects_build(report, &changes);
	fprintf(out, "{\"format\": %d,\n \"runs\": [", REPORT_FORMAT);
	VEC_EACH(record, report->records)
		report_put_json(out, report_run_json(*record), &runs);
	fputs("],\n \"commands\": [", out);
	for (command_id number = 1; number <= report_command_count(report); number++)
		report_put_json(out, command_json(report, number), &commands);
	fputs("],\n \"changes\": [", out);
	put_changes(&changes, EFFECT_OF_FILE, out);
	fputs("],\n \"branches\": [", out);
	put_changes(&changes, EFFECT_OF_BRANCH, out);
	fputs("],\n \"requests\": [", out);
	put_requests(report, out);
	fputs("],\n \"accesses\": [", out);
	VEC_EACH(row, &report->rows)
		if (report_lists(report, row))
			report_put_json(out, row_json(report, row), &rows);
	fputs("]}\n", out);
}
