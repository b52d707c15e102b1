/* The report as one web page: the files of page/, with the data as JSON in their midst. The page's
 * script puts that on screen as text only. page/data.js describes its layout. */
#include <string.h>

#include "common/base/text.h"
#include "supervisor/record/requests.h"
#include "supervisor/report/group.h"
#include "supervisor/report/outline.h"
#include "supervisor/report/requests.h"
#include "supervisor/report/series.h"
#include "supervisor/report/words.h"

#define COMMAND_WIDTH 2000

static const char *page_part(const char *name)
{
	static const struct {
		const char *name, *text;
	} parts[] = {
#include "page_parts.inc"
	};

	ARRAY_EACH(part, parts)
		if (strcmp(part->name, name) == 0)
			return part->text;
	abort();
}

/* Releases text. */
static json_t *own(char *text)
{
	json_t *string = json_string(text);

	free(text);
	return string;
}

static json_t *visible(const char *bytes)
{
	return own(text_escape(bytes ? bytes : ""));
}

/* A script keeps its line breaks. */
static json_t *lines_json(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	json_t *lines = json_array();

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		json_array_append_new(lines, visible(line));
	return lines;
}

/* No "<" may remain, or a name could end the script element. */
static void put_item(FILE *out, json_t *item, size_t *written)
{
	AUTO_FREE char *text = must_alloc(json_dumps(item, JSON_COMPACT));

	fputs((*written)++ ? ",\n" : "", out);
	for (char *rest = text, *part; (part = strsep(&rest, "<"));)
		fprintf(out, "%s%s", part, rest ? "\\u003c" : "");
	json_decref(item);
}

static json_t *spans_json(const struct command_ids *numbers)
{
	struct series series = { 0 };
	json_t *spans = json_array();

	for (size_t i = 0; i < numbers->count; i++)
		series_add(&series, command_ids_items(numbers)[i]);
	VEC_EACH(span, &series)
		json_array_append_new(spans,
				      json_pack("[III]", (json_int_t)span->first,
						(json_int_t)span->step, (json_int_t)span->count));
	free(series.items);
	return spans;
}

static json_t *permits_json(const struct group *group, size_t shown)
{
	AUTO(permits_clear) struct permits permits = { 0 };
	json_t *pairs = json_array();

	if (row_access(group->rows)->verdict != VERDICT_ALLOWED)
		group_permits(group, shown, &permits);
	for (size_t i = 0; i < permits.options.count; i++)
		json_array_append_new(pairs,
				      json_pack("[oos]", json_from_bytes(permits.options.items[i]),
						json_from_bytes(permits.lines.items[i]),
						permits.replaces ?: ""));
	return pairs;
}

static json_t *outline_json(const struct outline *outline)
{
	json_t *digests = json_array();

	/* clang-format off */
	VEC_EACH(digest, &outline->digests)
		json_array_append_new(digests, json_pack("{si ss ss ss so sI}",
			"topic", (int)digest->topic,
			"label", digest->label,
			"figure", digest->figure,
			"where", digest->where,
			"examples", json_from_words(digest->examples.items),
			"count", (json_int_t)digest->count));
	return json_pack("{ss si sb sb so so ss}",
		"headline", outline->headline,
		"level", (int)outline->level,
		"complete", outline->complete,
		"blind", outline->blind,
		"digests", digests,
		"caveats", json_from_words(outline->caveats.items),
		"itself", WORDS_ITSELF);
	/* clang-format on */
}

static json_t *run_json(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	json_t *traffic = json_array(), *blind_spots = json_array(), *grants = json_array();

	record_gaps(record, &gaps);
	/* clang-format off */
	VEC_EACH(flow, &record->traffic)
		json_array_append_new(traffic, json_pack("{so so sI sI}",
			"target", visible(flow->target),
			"address", visible(flow->address),
			"sent", (json_int_t)flow->sent,
			"received", (json_int_t)flow->received));
	VEC_EACH(spot, &record->blind_spots)
		json_array_append_new(blind_spots, json_pack("{so sI}",
			"what", visible(spot->what),
			"count", (json_int_t)spot->count));
	VEC_EACH(grant, &record->grants)
		json_array_append_new(grants, json_pack("{so sI}",
			"rule", own(words_rule(record, record_rule(record, grant->rule))),
			"ms", (json_int_t)grant->ms));
	return json_pack("{so so so so sI sI so so so so so so}",
		"id", visible(record->id),
		"command", own(words_command(record->command.items, COMMAND_WIDTH)),
		"cwd", own(words_target(record, record->cwd)),
		"home", visible(record->home),
		"started", (json_int_t)record->started_ms,
		"ms", (json_int_t)record->ms,
		"outcome", own(words_outcome(record)),
		"sensor", visible(record->sensor),
		"gaps", json_from_words(gaps.items),
		"blindSpots", blind_spots,
		"grants", grants,
		"traffic", traffic);
	/* clang-format on */
}

/* The data as it is written. Programs and rules are numbered across the runs, from 1. */
struct sheet {
	const struct report *report;
	FILE *out;
	size_t written; /* in the present list */
	size_t *programs_before;
	json_t *rules; /* by text and source: [number, text, source, allowed, stopped] */
};

static void begin_list(struct sheet *sheet, const char *name)
{
	fprintf(sheet->out, "],\n\"%s\":[", name);
	sheet->written = 0;
}

static void put(struct sheet *sheet, json_t *item)
{
	put_item(sheet->out, item, &sheet->written);
}

static json_int_t program_number(const struct sheet *sheet, const struct record *record,
				 uint32_t id)
{
	const struct record_program *program = record_program(record, id);

	return program->id ? (json_int_t)sheet->programs_before[record->place] + 1 +
				     (program - record->programs.items)
			   : 0;
}

static json_t *rule_entry(struct sheet *sheet, const struct record *record, const struct rule *rule)
{
	AUTO_FREE char *key = xasprintf("%s\n%s", rule->text, rule->source.text);
	json_t *entry = json_object_get(sheet->rules, key);

	if (!entry) {
		entry = json_pack("[Iooii]", (json_int_t)json_object_size(sheet->rules) + 1,
				  visible(rule->text), own(words_target(record, rule->source.text)),
				  0, 0);
		json_object_set_new_nocheck(sheet->rules, key, entry);
	}
	return entry;
}

static void put_rules(struct sheet *sheet)
{
	const char *key;
	json_t *entry;

	VEC_EACH(record, sheet->report->records) {
		VEC_EACH(rule, &(*record)->rules)
			rule_entry(sheet, *record, rule);
		VEC_EACH(access, &(*record)->accesses) {
			json_t *uses = json_array_get(
				rule_entry(sheet, *record, record_rule(*record, access->rule)),
				access->verdict == VERDICT_ALLOWED ? 3 : 4);

			json_integer_set(uses,
					 (json_int_t)(json_integer_value(uses) + access->count));
		}
	}
	begin_list(sheet, "rules");
	json_object_foreach(sheet->rules, key, entry)
		put(sheet, json_incref(entry));
}

static void put_commands(struct sheet *sheet)
{
	const struct report *report = sheet->report;

	begin_list(sheet, "commands");
	VEC_EACH(record, report->records)
		VEC_EACH(command, &(*record)->commands)
			put(sheet, json_pack("[IIIoo]", (json_int_t)(*record)->place,
					     (json_int_t)command->ms,
					     (json_int_t)report_command_number(report, *record,
									       command->parent),
					     lines_json(command->text), visible(command->package)));
}

static void put_programs(struct sheet *sheet)
{
	size_t total = 0;

	begin_list(sheet, "programs");
	VEC_EACH(record, sheet->report->records) {
		sheet->programs_before[(*record)->place] = total;
		total += (*record)->programs.count;
		VEC_EACH(program, &(*record)->programs)
			put(sheet,
			    json_pack("[IIIIoo]", (json_int_t)(*record)->place,
				      (json_int_t)program->ms,
				      program_number(sheet, *record, program->parent),
				      (json_int_t)program->pid, own(words_program(program)),
				      own(words_command(program->argv.items, COMMAND_WIDTH))));
	}
}

static json_t *programs_json(const struct sheet *sheet, const struct row *row)
{
	json_t *numbers = json_array();

	for (const struct sighting *sighting = row->sightings; sighting < row_end(row);
	     sighting++) {
		AUTO(command_ids_clear) struct command_ids ids = { 0 };

		sighting_programs(sighting, &ids);
		for (size_t i = 0; i < ids.count; i++)
			json_array_append_new(
				numbers, json_integer(program_number(sheet, sighting->record,
								     command_ids_items(&ids)[i])));
	}
	return numbers;
}

static json_t *row_json(struct sheet *sheet, const struct row *row)
{
	const struct record *record = row_record(row);
	const struct record_access *access = row_access(row);
	AUTO(command_ids_clear) struct command_ids commands = { 0 };
	AUTO(command_ids_clear) struct command_ids runs = { 0 };
	AUTO_FREE char *reason = words_reason(row);
	int topics = 0;

	rows_commands(sheet->report, row, 1, &commands);
	row_runs(sheet->report, row, &runs);
	for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
		topics |= outline_counts(topic, row) << topic;
	return json_pack("[III sss osO ooo ibbo]", (json_int_t)record->place,
			 (json_int_t)access->ms, (json_int_t)row->count, op_names[access->op],
			 row_failed(row) ? "failed" : verdict_names[access->verdict],
			 words_level(row), own(words_row_target(row)), reason ?: "",
			 json_array_get(rule_entry(sheet, record, row_rule(row)), 0),
			 programs_json(sheet, row), spans_json(&commands), spans_json(&runs),
			 topics, row_stands_out(row), row_is_of_no_command(row),
			 permits_json(&(struct group){ row, 1 }, 1));
}

static void put_rows(struct sheet *sheet)
{
	begin_list(sheet, "rows");
	VEC_EACH(row, &sheet->report->rows)
		put(sheet, row_json(sheet, row));
	begin_list(sheet, "groups");
	for (struct group group = { 0 }; group_next(sheet->report, &group);)
		put(sheet,
		    json_pack("[IIo]", (json_int_t)group.count, (json_int_t)group_brief(&group),
			      permits_json(&group, group_brief(&group))));
}

static void put_requests(struct sheet *sheet)
{
	AUTO(request_rows_clear) struct request_rows rows = { 0 };

	request_rows_build(sheet->report, &rows);
	begin_list(sheet, "requests");
	VEC_EACH(row, &rows)
		put(sheet,
		    json_pack("[oIob]", own(request_describe(row->request)), (json_int_t)row->count,
			      spans_json(&row->commands), row->of_no_command));
}

static void put_data(const struct report *report, FILE *out)
{
	AUTO(outline_clear) struct outline outline = { 0 };
	AUTO_FREE size_t *programs_before = xcalloc(report->records->count, sizeof(size_t));
	AUTO_JSON json_t *rules = must_alloc(json_object());
	struct sheet sheet = { report, out, 0, programs_before, rules };

	outline_build(report, &outline);
	fputs("{\"outline\":[", out);
	put(&sheet, outline_json(&outline));
	begin_list(&sheet, "runs");
	VEC_EACH(record, report->records)
		put(&sheet, run_json(*record));
	put_rules(&sheet);
	put_commands(&sheet);
	put_programs(&sheet);
	put_rows(&sheet);
	put_requests(&sheet);
	begin_list(&sheet, "changes");
	VEC_EACH(change, &outline.changes)
		put(&sheet,
		    json_pack("[Issooob]", (json_int_t)change->record->place, effect_verb(change),
			      record_fate_names[change->fate], own(effect_words(change)),
			      own(words_target(change->record, change->path)),
			      spans_json(&change->commands), change->by_itself));
	fputs("]}\n", out);
}

/* In page.html, a line "@NAME" stands for that file, and "@data" for the data. */
void report_write_html(const struct report *report, FILE *out)
{
	AUTO_FREE char *page = xstrdup(page_part("page.html"));

	for (char *rest = page, *line; (line = strsep(&rest, "\n")) && rest;) {
		if (strcmp(line, "@data") == 0)
			put_data(report, out);
		else if (line[0] == '@')
			fputs(page_part(line + 1), out);
		else
			fprintf(out, "%s\n", line);
	}
}
