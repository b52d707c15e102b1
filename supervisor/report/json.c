/* The report for scripts. Rows are written one at a time, so a large one is never held twice. */
#include "supervisor/report/report.h"

#define REPORT_FORMAT 1
#define PARENT_LIMIT 32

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
	return must_alloc(json_pack("{so so so so so so so sI so so sb sb sI so so}",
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
		"gaps", json_from_words(gaps.items)));
	/* clang-format on */
}

static json_t *run_ids(const struct row *row)
{
	json_t *ids = json_array();

	for (size_t i = 0; i < row->sighting_count; i++)
		if (i == 0 || row->sightings[i].record != row->sightings[i - 1].record)
			json_array_append_new(ids, json_from_bytes(row->sightings[i].record->id));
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

	struct refusal refusal = sighting_refusal(row->sightings);
	AUTO_FREE char *option = permit_option(&refusal);
	AUTO_FREE char *line = permit_line(&refusal);

	if (!option)
		return NULL;
	return json_pack("{so so}", "option", json_from_bytes(option), "line",
			 json_from_bytes(line));
}

static json_t *row_json(const struct report *report, const struct row *row)
{
	const struct record_access *access = row_access(row);

	/* clang-format off */
	return json_pack("{ss so ss ss sI so so so s{so so} so* so* so*}",
		"op", op_names[access->op],
		"target", json_from_bytes(access->target),
		"verdict", verdict_names[access->verdict],
		"level", level_names[access->level],
		"count", (json_int_t)row->count,
		"exe", json_from_bytes(row_program(row)->exe),
		"parents", parents(row),
		"runs", run_ids(row),
		"rule",
			"text", json_from_bytes(row_rule(row)->text),
			"source", json_from_bytes(row_rule(row)->source.text),
		"reason", access->reason ? json_from_bytes(access->reason) : NULL,
		"permit", permit(row),
		"new", report->baseline ? json_boolean(!row->known) : NULL);
	/* clang-format on */
}

void report_put_json(FILE *out, json_t *item, size_t *written)
{
	/* JSON lets C1 controls and direction overrides through unescaped; terminals obey them. */
	AUTO_FREE char *text = must_alloc(json_dumps(item, JSON_ENSURE_ASCII));

	fprintf(out, "%s\n  %s", (*written)++ ? "," : "", text);
	json_decref(item);
}

void report_write_json(const struct report *report, FILE *out)
{
	size_t runs = 0, rows = 0;

	fprintf(out, "{\"format\": %d,\n \"runs\": [", REPORT_FORMAT);
	VEC_EACH(record, report->records)
		report_put_json(out, report_run_json(*record), &runs);
	fputs("],\n \"accesses\": [", out);
	VEC_EACH(row, &report->rows)
		if (report_lists(report, row))
			report_put_json(out, row_json(report, row), &rows);
	fputs("]}\n", out);
}
