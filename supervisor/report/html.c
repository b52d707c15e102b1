/* The report as one web page: the files of page/, with the data as JSON in their midst. The page's
 * script puts that on screen as text only. page/data.js describes its layout. */
#include <string.h>

#include "common/base/text.h"
#include "supervisor/report/words.h"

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
#define COMMAND_WIDTH 2000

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

/* No "<" may remain, or a name could end the script element. */
static void put_item(FILE *out, json_t *item, size_t *written)
{
	AUTO_FREE char *text = must_alloc(json_dumps(item, JSON_COMPACT));

	fputs((*written)++ ? ",\n" : "", out);
	for (char *rest = text, *part; (part = strsep(&rest, "<"));)
		fprintf(out, "%s%s", part, rest ? "\\u003c" : "");
	json_decref(item);
}

static json_t *programs_json(const struct record *record)
{
	json_t *programs = json_array();

	/* clang-format off */
	VEC_EACH(program, &record->programs)
		json_array_append_new(programs, json_pack("{sI sI sI sI so so}",
			"id", (json_int_t)program->id,
			"parent", (json_int_t)program->parent,
			"pid", (json_int_t)program->pid,
			"ms", (json_int_t)program->ms,
			"name", own(words_program(program)),
			"command", own(words_command(program->argv.items, COMMAND_WIDTH))));
	/* clang-format on */
	return programs;
}

static json_t *run_json(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	json_t *rules = json_array(), *traffic = json_array(), *blind_spots = json_array();

	record_gaps(record, &gaps);
	/* clang-format off */
	VEC_EACH(rule, &record->rules)
		json_array_append_new(rules, json_pack("{so so}",
			"text", visible(rule->text),
			"source", own(words_target(record, rule->source.text))));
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
	return json_pack("{so so so so so sI sI so so sI so so so so so}",
		"id", visible(record->id),
		"command", own(words_command(record->command.items, COMMAND_WIDTH)),
		"cwd", own(words_target(record, record->cwd)),
		"project", own(words_target(record, record->project)),
		"agent", visible(record->agent),
		"started", (json_int_t)record->started_ms,
		"ms", (json_int_t)record->ms,
		"outcome", own(words_outcome(record)),
		"sensor", visible(record->sensor),
		"lost", (json_int_t)record->lost,
		"gaps", json_from_words(gaps.items),
		"blindSpots", blind_spots,
		"rules", rules,
		"traffic", traffic,
		"programs", programs_json(record));
	/* clang-format on */
}

static json_t *sighting_json(const struct report *report, const struct row *row,
			     const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;
	struct refusal refusal = sighting_refusal(sighting);
	AUTO_FREE char *line = sighting_has_permit(sighting) ? permit_line(&refusal) : NULL;

	return json_pack("[I I I I I I ss i o o o b b]", (json_int_t)sighting->record->place,
			 (json_int_t)access->program, (json_int_t)access->rule,
			 (json_int_t)access->id, (json_int_t)access->ms, (json_int_t)access->count,
			 op_names[access->op], verdict_names[access->verdict], (int)access->level,
			 own(words_target(sighting->record, access->target)),
			 visible(access->reason), json_from_bytes(line ? line : ""),
			 sighting_is_change(sighting), report->baseline && !row->known);
}

static void put_data(const struct report *report, FILE *out)
{
	size_t runs = 0, accesses = 0;

	fputs("{\"runs\":[", out);
	VEC_EACH(record, report->records)
		put_item(out, run_json(*record), &runs);
	fputs("],\n\"accesses\":[", out);
	VEC_EACH(row, &report->rows)
		for (size_t i = 0; i < row->sighting_count; i++)
			put_item(out, sighting_json(report, row, &row->sightings[i]), &accesses);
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
