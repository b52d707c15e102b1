#include "supervisor/record/line_types.h"

#include "common/base/text.h"
#include "supervisor/record/batch.h"
#include "supervisor/record/sensitive.h"

#define BLIND_SPOT_KINDS 64

uint64_t line_number(const json_t *object, const char *key)
{
	json_int_t number = json_integer_value(json_object_get(object, key));

	return number > 0 ? (uint64_t)number : 0;
}

static int name_field(const json_t *object, const char *key, const char *const *names, int count)
{
	return name_index(names, count, json_string_value(json_object_get(object, key)));
}

static command_id known_command(const struct record *record, uint64_t id)
{
	return id <= UINT32_MAX && record_command(record, id) ? id : 0;
}

static bool take_command(struct record *record, json_t *line)
{
	struct record_command command = { .id = line_number(line, "id"),
					  .parent = known_command(record,
								  line_number(line, "parent")),
					  .ms = line_number(line, "ms") };
	size_t count = record->commands.count;

	if (record->format < 2 || command.id <= (count ? record->commands.items[count - 1].id : 0))
		return false;
	command.text = json_text_at(line, "text");
	command.package = json_to_bytes(json_object_get(line, "package"));
	VEC_PUSH(&record->commands, command);
	return true;
}

/* Format 1 has no commands, but has the programs that they are made from. */
static void infer_command(struct record *record, struct record_program *program)
{
	const struct record_program *parent = record_program(record, program->parent);
	struct command_candidate candidate = { .parent = { parent->command, parent->role },
					       .is_first = record->programs.count == 0,
					       .replaces_parent = parent->pid == program->pid,
					       .exe = program->exe,
					       .argv = &program->argv,
					       .started = &record->command,
					       .agent = record->agent };
	char *text = command_begun_by(&candidate, &program->role);

	program->command = text ? record->commands.count + 1 : parent->command;
	if (text)
		VEC_PUSH(&record->commands,
			 { program->command, parent->command, program->ms, .text = text });
}

static bool take_program(struct record *record, json_t *line)
{
	struct record_program program = {
		.id = line_number(line, "id"),
		.parent = line_number(line, "parent"),
		.pid = line_number(line, "pid"),
		.command = known_command(record, line_number(line, "command")),
		.ms = line_number(line, "ms"),
	};
	size_t count = record->programs.count;

	/* This also keeps every chain of parents finite. */
	if (program.parent >= program.id ||
	    (count && program.id <= record->programs.items[count - 1].id))
		return false;
	program.exe = json_text_at(line, "exe");
	json_to_words(json_object_get(line, "argv"), &program.argv);
	if (record->format < 2)
		infer_command(record, &program);
	VEC_PUSH(&record->programs, program);
	return true;
}

static bool is_wanted(const struct record *record, enum op op, enum level level)
{
	bool only_looks = op == OP_READ || op == OP_LIST || op == OP_EXEC || op == OP_PROBE;

	return level != LEVEL_NONE ||
	       record->depth >= (only_looks ? RECORD_EVERYTHING : RECORD_EFFECTS);
}

static struct record_access *add_access(struct record *record, struct record_access access)
{
	access.count = 1;
	command_ids_add(&access.commands, record_program(record, access.program)->command);
	return VEC_PUSH(&record->accesses, access);
}

static char *sensitive_field(const struct record *record, const json_t *line, enum op op,
			     enum verdict verdict)
{
	if (record->format >= 2 || op != OP_READ || verdict != VERDICT_ALLOWED)
		return json_to_bytes(json_object_get(line, "sensitive"));

	const char *holds = sensitive_by_name(json_string_value(json_object_get(line, "target")));

	return holds ? xstrdup(holds) : NULL;
}

static bool take_access(struct record *record, json_t *line)
{
	int op = name_field(line, "op", op_names, OP_COUNT);
	int verdict = name_field(line, "verdict", verdict_names, VERDICT_COUNT);
	int level = name_field(line, "level", level_names, LEVEL_COUNT);
	const json_t *target = json_object_get(line, "target");

	if (op < 0 || verdict <= VERDICT_NONE || level < 0 || !json_string_length(target))
		return false;

	char *sensitive = sensitive_field(record, line, op, verdict);

	if (!sensitive && !is_wanted(record, op, level)) {
		record->omitted++;
		return true;
	}
	add_access(record, (struct record_access){
				   .target = json_to_bytes(target),
				   .reason = json_to_bytes(json_object_get(line, "reason")),
				   .sensitive = sensitive,
				   .name = json_to_bytes(json_object_get(line, "name")),
				   .ms = line_number(line, "ms"),
				   .id = line_number(line, "id"),
				   .program = line_number(line, "program"),
				   .rule = line_number(line, "rule"),
				   .op = op,
				   .verdict = verdict,
				   .level = level,
				   .created = json_is_true(json_object_get(line, "created")),
				   .directory = json_is_true(json_object_get(line, "directory")),
				   .link = json_is_true(json_object_get(line, "link")),
				   .aliased = json_is_true(json_object_get(line, "aliased")),
			   });
	return true;
}

static void add_repeat(struct record *record, struct record_repeat repeat)
{
	struct record_access *access = record_access(record, repeat.access);

	command_id command = record_program(record, repeat.program)->command;

	if (!access || command_ids_has_lately(&access->commands, command))
		return;
	command_ids_add(&access->commands, command);
	VEC_PUSH(&record->repeats, repeat);
}

static bool take_again(struct record *record, json_t *line)
{
	add_repeat(record,
		   (struct record_repeat){ line_number(line, "access"),
					   line_number(line, "program"), line_number(line, "ms") });
	return line_number(line, "access") > 0;
}

static bool take_item(void *context, const struct batch_item *item)
{
	struct record *record = context;

	/* A few bytes can stand for a long name. limen stops well before this. */
	record->unpacked += item->target ? strlen(item->target) : 0;
	if (record->unpacked > (uint64_t)RECORD_LIMIT_MIB << 20)
		return false;
	if (!item->target)
		add_repeat(record, (struct record_repeat){ item->id, item->program, item->ms });
	else if (!is_wanted(record, item->op, LEVEL_NONE))
		record->omitted++;
	else
		add_access(record, (struct record_access){
					   .target = xstrdup(item->target),
					   .ms = item->ms,
					   .id = item->id,
					   .program = item->program,
					   .rule = item->rule,
					   .op = item->op,
					   .verdict = VERDICT_ALLOWED,
					   .created = item->traits & TRAIT_CREATED,
					   .directory = item->traits & TRAIT_DIRECTORY,
					   .link = item->traits & TRAIT_LINK,
				   });
	return true;
}

static bool take_batch(struct record *record, json_t *line)
{
	return batch_read(line, take_item, record);
}

static bool set_count(struct record *record, uint32_t id, json_int_t count)
{
	struct record_access *access = record_access(record, id);

	if (access && count > 0)
		access->count = count;
	return count > 0;
}

static bool take_counts(struct record *record, json_t *line)
{
	const json_t *items = json_object_get(line, "items");

	for (size_t i = 0; i < json_array_size(items); i += 2)
		if (!set_count(record, json_integer_value(json_array_get(items, i)),
			       json_integer_value(json_array_get(items, i + 1))))
			return false;
	return json_is_array(items);
}

static bool take_outcome(struct record *record, json_t *line)
{
	struct record_access *access = record_access(record, line_number(line, "access"));

	if (access)
		access->failed = json_is_true(json_object_get(line, "failed"));
	return json_is_boolean(json_object_get(line, "failed"));
}

static struct command_ids commands_field(const struct record *record, const json_t *line)
{
	const json_t *items = json_object_get(line, "commands");
	struct command_ids ids = { 0 };

	for (size_t i = 0; i < json_array_size(items); i++)
		command_ids_add(
			&ids, known_command(record, json_integer_value(json_array_get(items, i))));
	command_ids_sort(&ids);
	return ids;
}

static bool take_change(struct record *record, json_t *line)
{
	int change = name_field(line, "change", record_change_names, RECORD_CHANGE_KINDS);
	int fate = name_field(line, "fate", record_fate_names, RECORD_FATES);
	const json_t *path = json_object_get(line, "path"), *from = json_object_get(line, "from");

	if (change < 0 || fate < 0 || !json_string_length(path) ||
	    (change == RECORD_RENAMED) != json_is_string(from))
		return false;
	VEC_PUSH(&record->changes,
		 { json_to_bytes(path), json_to_bytes(from), change, fate,
		   commands_field(record, line), json_is_true(json_object_get(line, "itself")) });
	return true;
}

static bool take_branch(struct record *record, json_t *line)
{
	int change = name_field(line, "change", record_change_names, RECORD_RENAMED);
	int fate = name_field(line, "fate", record_fate_names, RECORD_FATES);

	if (change < 0 || fate < 0)
		return false;
	VEC_PUSH(&record->branches,
		 { json_text_at(line, "repository"), json_text_at(line, "name"),
		   line_number(line, "commits"), change, fate, commands_field(record, line) });
	return true;
}

static bool take_compared(struct record *record, UNUSED json_t *line)
{
	record->knows_changes = true;
	return true;
}

static bool take_count(struct record *record, json_t *line)
{
	return set_count(record, line_number(line, "access"),
			 (json_int_t)line_number(line, "count"));
}

static bool take_traffic(struct record *record, json_t *line)
{
	VEC_PUSH(&record->traffic, {
					   .target = json_text_at(line, "target"),
					   .address = json_text_at(line, "address"),
					   .ms = line_number(line, "ms"),
					   .sent = line_number(line, "sent"),
					   .received = line_number(line, "received"),
					   .program = line_number(line, "program"),
				   });
	return true;
}

static bool take_blind_spot(struct record *record, json_t *line)
{
	AUTO_FREE char *what = json_text_at(line, "what");

	VEC_EACH(spot, &record->blind_spots) {
		if (strcmp(spot->what, what) == 0) {
			spot->count = line_number(line, "count");
			return true;
		}
	}
	if (record->blind_spots.count == BLIND_SPOT_KINDS)
		return false;
	VEC_PUSH(&record->blind_spots, { TAKE(what), line_number(line, "count") });
	return true;
}

/* Rules keep their numbers, so the later list serves for every access. */
static bool take_grant(struct record *record, json_t *line)
{
	json_t *policy = json_object_get(line, "policy"), *rule;
	struct rules rules = { 0 };
	int damaged = rules_from_json(policy, &rules);
	size_t i;

	if (rules.count <= record->rules.count) {
		rules_clear(&rules);
		return false;
	}
	rules_clear(&record->rules);
	json_decref(record->policy);
	record->rules = rules;
	record->damaged_rule = damaged;
	record->policy = json_incref(policy);
	json_array_foreach(json_object_get(line, "rules"), i, rule)
		VEC_PUSH(&record->grants, { line_number(line, "ms"), json_integer_value(rule),
					    json_is_true(json_object_get(line, "once")) });
	return true;
}

static bool take_untraced(struct record *record, json_t *line)
{
	record->untraced = true;
	record->untraced_ms = line_number(line, "ms");
	return true;
}

static bool take_lost(struct record *record, json_t *line)
{
	uint64_t count = line_number(line, "count");

	if (count > record->lost)
		record->lost = count;
	return json_is_integer(json_object_get(line, "count"));
}

static bool take_full(struct record *record, json_t *line)
{
	record->full.limit = line_number(line, "limit");
	record->full.alerts = line_number(line, "alerts");
	record->full.notices = line_number(line, "notices");
	record->full.others = line_number(line, "others");
	return record->full.limit > 0;
}

static bool take_end(struct record *record, json_t *line)
{
	record->ended = json_is_integer(json_object_get(line, "status"));
	record->status = (int)line_number(line, "status");
	return record->ended;
}

static const struct line_type {
	const char *name;
	bool (*take)(struct record *record, json_t *line); /* NULL: of no use to a reader */
} line_types[] = {
	{ "untraced", take_untraced }, { "access", take_access },   { "count", take_count },
	{ "program", take_program },   { "traffic", take_traffic }, { "blind", take_blind_spot },
	{ "lost", take_lost },	       { "end", take_end },	    { "seal", NULL },
	{ "full", take_full },	       { "allowed", take_batch },   { "command", take_command },
	{ "again", take_again },       { "counts", take_counts },   { "outcome", take_outcome },
	{ "change", take_change },     { "branch", take_branch },   { "grant", take_grant },
	{ "compared", take_compared },
};

bool line_take(struct record *record, json_t *line)
{
	const char *name = json_string_value(json_object_get(line, "type"));
	uint64_t ms = line_number(line, "ms");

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
