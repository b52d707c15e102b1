#include "supervisor/record/reader.h"

#include <string.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/record/batch.h"
#include "supervisor/record/line_types.h"
#include "supervisor/record/sensitive.h"

/* What follows the first such text in a whole line, or NULL. */
static const char *after(const struct line *line, const char *text)
{
	const char *found = memmem(line->text, line->length, text, strlen(text));

	return found ? found + strlen(text) : NULL;
}

static bool may_be_sensitive(const struct record *record, const struct line *line)
{
	if (record->format >= 2)
		return after(line, ",\"sensitive\":");

	const char *start = after(line, "\"op\":\"read\",\"target\":\"");
	const char *end = start ? memchr(start, '"', line->text + line->length - start) : NULL;
	AUTO_FREE char *target = end ? xstrndup(start, end - start) : NULL;

	return target && (end[-1] == '\\' || sensitive_by_name(target));
}

/* Recognises limen's own spelling of the lines that a search for findings can do without. No
 * name can imitate it, since a quote inside a string is escaped. */
static bool skim(struct record *record, const struct line *line)
{
	static const char count[] = "{\"type\":\"count\",\"access\":";
	const char *found;

	if (line_starts_with(line, count)) {
		uint32_t id = strtoul(line->text + strlen(count), NULL, 10);

		return !record_access(record, id);
	}
	if (line_starts_with(line, BATCH_OPENING) && (found = after(line, ",\"accesses\":"))) {
		record->omitted += strtoul(found, NULL, 10);
		return true;
	}
	if (!line_starts_with(line, "{\"type\":\"access\",") ||
	    !after(line, "\"level\":\"none\"") || may_be_sensitive(record, line))
		return line_starts_with(line, "{\"type\":\"counts\",");
	record->omitted++;
	return true;
}

static void note_damage(struct record *record, size_t number)
{
	if (record->damaged++ == 0)
		record->first_damaged = number;
}

static bool parse_line(struct record *record, const struct line *line)
{
	AUTO_JSON json_t *json = json_loadb(line->text, line->length, 0, NULL);

	return json && line_take(record, json);
}

static bool is_locked(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB) < 0)
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

bool record_step(struct record *record)
{
	struct line line;
	int r = lines_next(&record->lines, &line);

	if (r == 0) {
		record->running = !record->chain.ended && is_locked(record->lines.fd);
		/* The writer may have finished between the read and the look at its lock. */
		r = record->running ? 0 : lines_next(&record->lines, &line);
	}
	if (r > 0) {
		bool blank = line.text[0] == '\n' || line_starts_with(&line, "\r\n");
		bool skipped = blank || (record->depth == RECORD_FINDINGS && skim(record, &line));

		chain_add(&record->chain, line, record->lines.number);
		if (!skipped && !parse_line(record, &line))
			note_damage(record, record->lines.number);
		return true;
	}
	if (r < 0)
		record->chain.lines = record->lines.number + 1;
	else if (!record->running && line.length)
		chain_add(&record->chain, line, record->lines.number + 1);
	/* Half a last line is what a run that was cut off leaves, and is reported as that. */
	if (r < 0 ||
	    (!record->running && line.length && !parse_line(record, &line) && record->ended))
		note_damage(record, record->lines.number + 1);
	return false;
}

static int64_t parse_time(const char *text)
{
	struct tm fields = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);

	if (!rest)
		return 0;
	return (int64_t)timegm(&fields) * 1000 +
	       (*rest == '.' ? strtol(rest + 1, NULL, 10) % 1000 : 0);
}

static void take_header(struct record *record)
{
	const json_t *header = record->header;
	record->format = line_number(header, "format");
	record->id = json_to_bytes(json_object_get(header, "id"));
	if (!record->id)
		record->id = xstrdup(path_name(record->path));
	record->started = json_text_at(header, "started");
	record->started_ms = parse_time(record->started);
	record->cwd = json_text_at(header, "cwd");
	record->project = json_text_at(header, "project");
	record->home = json_text_at(header, "home");
	record->agent = json_text_at(header, "agent");
	record->sensor = json_text_at(header, "sensor");
	json_to_words(json_object_get(header, "command"), &record->command);
	record->policy = json_incref(json_object_get(header, "policy"));
	record->damaged_rule = rules_from_json(record->policy, &record->rules);
}

static int read_header(struct record *record, struct error *err)
{
	struct line line;
	int r = lines_next(&record->lines, &line);

	if (r < 0 && r != -EFBIG)
		return fail_errno(err, -r, "cannot read the record '%s'", record->path);
	if (line.length == 0)
		return fail(err, ENODATA, "the record '%s' is empty", record->path);
	chain_add(&record->chain, line, 1);
	line_skip_byte_order_mark(&line);

	record->header = json_loadb(line.text, line.length, 0, NULL);
	if (!record->header && (line_starts_with(&line, "{\"format\":1,\"") ||
				line_starts_with(&line, "{\"format\":2,\""))) {
		note_damage(record, 1);
	} else if (!line_number(record->header, "format") ||
		   !json_object_get(record->header, "id")) {
		return fail(err, EBADMSG,
			    "'%s' is not a limen record; those are the JSON Lines files that "
			    "`limen runs` lists and --record writes, uncompressed and in UTF-8",
			    record->path);
	}
	take_header(record);
	if (!record->header)
		record->format = line.text[strlen("{\"format\":")] - '0';
	return 0;
}

int record_begin(const char *path, enum record_depth depth, struct record **ret, struct error *err)
{
	AUTO(record_free_slot) struct record *record = xcalloc(1, sizeof(*record));

	record->path = xstrdup(path);
	record->depth = depth;
	record->others = must_alloc(json_array());

	int r = lines_open(&record->lines, path, err);

	if (r == 0)
		r = read_header(record, err);
	if (r == 0)
		*ret = TAKE(record);
	return r;
}

static int compare_repeats(const void *first, const void *second)
{
	const struct record_repeat *a = first, *b = second;

	return (a->access > b->access) - (a->access < b->access);
}

int record_load(const char *path, enum record_depth depth, struct record **ret, struct error *err)
{
	int r = record_begin(path, depth, ret, err);

	if (r < 0)
		return r;
	if (depth == RECORD_HEADER)
		(*ret)->running = is_locked((*ret)->lines.fd);
	while (depth != RECORD_HEADER && record_step(*ret))
		;
	VEC_EACH(access, &(*ret)->accesses)
		command_ids_sort(&access->commands);
	if ((*ret)->repeats.count)
		qsort((*ret)->repeats.items, (*ret)->repeats.count, sizeof(struct record_repeat),
		      compare_repeats);
	lines_close(&(*ret)->lines);
	return 0;
}
