#include "supervisor/record/reader.h"

#include <string.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/path.h"
#include "common/base/text.h"

#define BLIND_SPOT_KINDS 64

static uint64_t number_field(const json_t *object, const char *key)
{
	json_int_t number = json_integer_value(json_object_get(object, key));

	return number > 0 ? (uint64_t)number : 0;
}

static int name_field(const json_t *object, const char *key, const char *const *names, int count)
{
	return name_index(names, count, json_string_value(json_object_get(object, key)));
}

static bool take_program(struct record *record, json_t *line)
{
	struct record_program program = {
		.id = number_field(line, "id"),
		.parent = number_field(line, "parent"),
		.pid = number_field(line, "pid"),
		.ms = number_field(line, "ms"),
	};
	size_t count = record->programs.count;

	/* This also keeps every chain of parents finite. */
	if (program.parent >= program.id ||
	    (count && program.id <= record->programs.items[count - 1].id))
		return false;
	program.exe = json_text_at(line, "exe");
	json_to_words(json_object_get(line, "argv"), &program.argv);
	VEC_PUSH(&record->programs, program);
	return true;
}

static bool is_wanted(const struct record *record, enum op op, enum level level)
{
	bool only_looks = op == OP_READ || op == OP_LIST || op == OP_EXEC || op == OP_PROBE;

	return level != LEVEL_NONE ||
	       record->depth >= (only_looks ? RECORD_EVERYTHING : RECORD_EFFECTS);
}

static bool take_access(struct record *record, json_t *line)
{
	int op = name_field(line, "op", op_names, OP_COUNT);
	int verdict = name_field(line, "verdict", verdict_names, VERDICT_COUNT);
	int level = name_field(line, "level", level_names, LEVEL_COUNT);
	const json_t *target = json_object_get(line, "target");

	if (op < 0 || verdict <= VERDICT_NONE || level < 0 || !json_string_length(target))
		return false;
	if (!is_wanted(record, op, level)) {
		record->omitted++;
		return true;
	}
	VEC_PUSH(&record->accesses,
		 {
			 .target = json_to_bytes(target),
			 .reason = json_to_bytes(json_object_get(line, "reason")),
			 .count = 1,
			 .ms = number_field(line, "ms"),
			 .id = number_field(line, "id"),
			 .program = number_field(line, "program"),
			 .rule = number_field(line, "rule"),
			 .op = op,
			 .verdict = verdict,
			 .level = level,
			 .created = json_is_true(json_object_get(line, "created")),
			 .directory = json_is_true(json_object_get(line, "directory")),
			 .link = json_is_true(json_object_get(line, "link")),
		 });
	return true;
}

static bool take_count(struct record *record, json_t *line)
{
	uint32_t id = number_field(line, "access");
	uint64_t count = number_field(line, "count");
	struct record_access *access = record_access(record, id);

	if (access && count)
		access->count = count;
	return count > 0;
}

static bool take_traffic(struct record *record, json_t *line)
{
	VEC_PUSH(&record->traffic, {
					   .target = json_text_at(line, "target"),
					   .address = json_text_at(line, "address"),
					   .ms = number_field(line, "ms"),
					   .sent = number_field(line, "sent"),
					   .received = number_field(line, "received"),
					   .program = number_field(line, "program"),
				   });
	return true;
}

static bool take_blind_spot(struct record *record, json_t *line)
{
	AUTO_FREE char *what = json_text_at(line, "what");

	VEC_EACH(spot, &record->blind_spots) {
		if (strcmp(spot->what, what) == 0) {
			spot->count = number_field(line, "count");
			return true;
		}
	}
	if (record->blind_spots.count == BLIND_SPOT_KINDS)
		return false;
	VEC_PUSH(&record->blind_spots, { TAKE(what), number_field(line, "count") });
	return true;
}

static bool take_untraced(struct record *record, json_t *line)
{
	record->untraced = true;
	record->untraced_ms = number_field(line, "ms");
	return true;
}

static bool take_lost(struct record *record, json_t *line)
{
	uint64_t count = number_field(line, "count");

	if (count > record->lost)
		record->lost = count;
	return json_is_integer(json_object_get(line, "count"));
}

static bool take_full(struct record *record, json_t *line)
{
	record->full.limit = number_field(line, "limit");
	record->full.alerts = number_field(line, "alerts");
	record->full.notices = number_field(line, "notices");
	record->full.others = number_field(line, "others");
	return record->full.limit > 0;
}

static bool take_end(struct record *record, json_t *line)
{
	record->ended = json_is_integer(json_object_get(line, "status"));
	record->status = (int)number_field(line, "status");
	return record->ended;
}

static const struct line_type {
	const char *name;
	bool (*take)(struct record *record, json_t *line); /* NULL: of no use to a reader */
} line_types[] = {
	{ "untraced", take_untraced }, { "access", take_access },   { "count", take_count },
	{ "program", take_program },   { "traffic", take_traffic }, { "blind", take_blind_spot },
	{ "lost", take_lost },	       { "end", take_end },	    { "seal", NULL },
	{ "full", take_full },
};

static bool take_line(struct record *record, json_t *line)
{
	const char *name = json_string_value(json_object_get(line, "type"));
	uint64_t ms = number_field(line, "ms");

	/* A second header means that two records were joined, and their numbers would clash. */
	if (!name || strcmp(name, "run") == 0)
		return false;
	if (ms > record->ms)
		record->ms = ms;
	ARRAY_EACH(type, line_types)
		if (strcmp(type->name, name) == 0)
			return !type->take || type->take(record, line);
	return json_array_append(record->others, line) == 0;
}

/* Recognises limen's own spelling of the lines that a search for findings can do without. No
 * name can imitate it, since a quote inside a string is escaped. */
static bool skim(struct record *record, const struct line *line)
{
	static const char harmless[] = "\"level\":\"none\"";
	static const char count[] = "{\"type\":\"count\",\"access\":";

	if (line_starts_with(line, count)) {
		uint32_t id = strtoul(line->text + strlen(count), NULL, 10);

		return !record_access(record, id);
	}
	if (!line_starts_with(line, "{\"type\":\"access\",") ||
	    !memmem(line->text, line->length, harmless, strlen(harmless)))
		return false;
	record->omitted++;
	return true;
}

static void note_damage(struct record *record, size_t line_number)
{
	if (record->damaged++ == 0)
		record->first_damaged = line_number;
}

static bool parse_line(struct record *record, const struct line *line)
{
	AUTO_JSON json_t *json = json_loadb(line->text, line->length, 0, NULL);

	return json && take_line(record, json);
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
	record->format = number_field(header, "format");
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
	record->damaged_rule = rules_from_json(json_object_get(header, "policy"), &record->rules);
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
	if (!record->header && line_starts_with(&line, "{\"format\":1,\"")) {
		note_damage(record, 1);
	} else if (!number_field(record->header, "format") ||
		   !json_object_get(record->header, "id")) {
		return fail(err, EBADMSG,
			    "'%s' is not a limen record; those are the JSON Lines files that "
			    "`limen runs` lists and --record writes, uncompressed and in UTF-8",
			    record->path);
	}
	take_header(record);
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

int record_load(const char *path, enum record_depth depth, struct record **ret, struct error *err)
{
	int r = record_begin(path, depth, ret, err);

	if (r < 0)
		return r;
	if (depth == RECORD_HEADER)
		(*ret)->running = is_locked((*ret)->lines.fd);
	while (depth != RECORD_HEADER && record_step(*ret))
		;
	lines_close(&(*ret)->lines);
	return 0;
}
