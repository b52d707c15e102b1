#include "supervisor/report/merge.h"

#include <string.h>

#include "supervisor/record/requests.h"
#include "supervisor/report/port.h"

/* Something that an earlier record has. */
struct seen {
	UT_hash_handle hh;
	void *original; /* NULL until its record has been thinned and no longer moves */
	char key[];
};

/* A description of something, in which equal bytes mean that a report cannot tell two apart. */
struct key {
	char *items;
	size_t count, capacity;
};

static void key_add(struct key *key, const char *text)
{
	size_t size = strlen(text ?: "") + 1;

	if (key->count + size > key->capacity) {
		key->capacity = 2 * (key->count + size);
		key->items = must_alloc(realloc(key->items, key->capacity));
	}
	memcpy(key->items + key->count, text ?: "", size);
	key->count += size;
}

#define KEY_SET(key, ...)                                                                          \
	do {                                                                                       \
		const char *parts_[] = { __VA_ARGS__ };                                            \
		(key)->count = 0;                                                                  \
		ARRAY_EACH(part_, parts_)                                                          \
			key_add(key, *part_);                                                      \
	} while (0)

/* The work on one record. */
struct pass {
	struct merge *merge;
	struct record *record;
	struct key key;
};

/* Looks up the pass's key. One that is new is added, and *is_new set. */
static struct seen *look_up(struct pass *pass, bool *is_new)
{
	const struct key *key = &pass->key;
	struct seen *seen;

	HASH_FIND(hh, pass->merge->seen, key->items, key->count, seen);
	*is_new = !seen;
	if (!seen) {
		seen = xcalloc(1, sizeof(*seen) + key->count);
		memcpy(seen->key, key->items, key->count);
		HASH_ADD_KEYPTR(hh, pass->merge->seen, seen->key, key->count, seen);
	}
	return seen;
}

static bool is_first_sight(struct pass *pass)
{
	bool is_new;

	look_up(pass, &is_new);
	return is_new;
}

static void **original_of(struct pass *pass)
{
	bool is_new;

	return &look_up(pass, &is_new)->original;
}

static void **original_access(struct pass *pass, const struct record_access *access)
{
	const struct record *record = pass->record;
	const struct rule *rule = record_rule(record, access->rule);
	const struct record_program *program = record_program(record, access->program);
	const char traits[] = {
		'a' + access->op,	 'a' + access->verdict,	      'a' + access->level,
		'a' + access->created,	 'a' + access->failed,	      'a' + access->directory,
		'a' + !program->command, 'a' + record->knows_changes, '\0'
	};

	char port[16];

	sprintf(port, "%u", port_wanted(record, access));
	KEY_SET(&pass->key, "access", traits, port, access->target, access->reason,
		access->sensitive, access->name, program->exe, rule->text, rule->source.text,
		record->project, record->home);
	for (size_t i = 0; i < access->commands.count; i++) {
		const struct record_command *command =
			record_command(record, command_ids_items(&access->commands)[i]);

		if (command->package)
			key_add(&pass->key, command->package);
	}
	return original_of(pass);
}

static void **original_change(struct pass *pass, const struct record_change *change)
{
	KEY_SET(&pass->key, "change", record_change_names[change->change],
		record_fate_names[change->fate], change->path, change->from, pass->record->project,
		change->also_itself || !change->commands.count ? "itself" : "",
		pass->record->knows_changes ? "known" : "");
	return original_of(pass);
}

static void **original_traffic(struct pass *pass, const struct record_traffic *traffic)
{
	KEY_SET(&pass->key, "traffic", traffic->target, traffic->address);
	return original_of(pass);
}

static void add_echo(struct pass *pass, const void *original, const struct command_ids *ids)
{
	const struct record *record = pass->record;
	struct echo *echo = (struct echo *)merge_echo(pass->merge, original);

	if (!echo) {
		echo = xcalloc(1, sizeof(*echo));
		echo->original = original;
		HASH_ADD_PTR(pass->merge->echoes, original, echo);
	}
	series_add(&echo->runs, record->place + 1);
	for (size_t i = 0; i < ids->count; i++)
		series_add(&echo->commands,
			   pass->merge->commands + 1 +
				   (record_command(record, command_ids_items(ids)[i]) -
				    record->commands.items));
}

/* Moves each item of a record's list to a shorter list, or to the same list of `spare`. */
#define SIFT(record, spare, list, item, stays)                                                     \
	do {                                                                                       \
		__typeof__((record)->list) kept_ = { 0 };                                          \
		VEC_EACH(item, &(record)->list) {                                                  \
			if (stays)                                                                 \
				VEC_PUSH(&kept_, *(item));                                         \
			else                                                                       \
				VEC_PUSH(&(spare)->list, *(item));                                 \
		}                                                                                  \
		free((record)->list.items);                                                        \
		(record)->list = kept_;                                                            \
	} while (0)

/* The shape of a new access depends on whether this run made and removed the folders above it. */
static json_t *paths_to_new_accesses(struct pass *pass)
{
	json_t *paths = must_alloc(json_object());

	VEC_EACH(access, &pass->record->accesses) {
		if (*original_access(pass, access))
			continue;

		AUTO_FREE char *path = xstrdup(access->target);

		for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
			*end = '\0';
			json_object_set_new_nocheck(paths, path, json_true());
		}
	}
	return paths;
}

static bool access_stays(struct pass *pass, const struct record_access *access, const json_t *paths)
{
	struct record_access *original = *original_access(pass, access);

	if (!original || ((access->created || access->op == OP_DELETE) &&
			  json_object_get(paths, access->target)))
		return true;
	original->count += access->count;
	pass->record->omitted += access->verdict == VERDICT_ALLOWED;
	add_echo(pass, original, &access->commands);
	return false;
}

static bool change_stays(struct pass *pass, const struct record_change *change)
{
	const void *original = *original_change(pass, change);

	if (original)
		add_echo(pass, original, &change->commands);
	return !original;
}

static bool traffic_stays(struct pass *pass, const struct record_traffic *traffic)
{
	struct record_traffic *original = *original_traffic(pass, traffic);

	if (original) {
		original->sent += traffic->sent;
		original->received += traffic->received;
	}
	return !original;
}

static bool is_new_program(struct pass *pass, const struct record_program *program)
{
	const struct record_command *command = record_command(pass->record, program->command);

	KEY_SET(&pass->key, "program", program->exe, command ? command->package : NULL);
	return is_first_sight(pass);
}

static bool is_new_rule(struct pass *pass, const struct rule *rule)
{
	KEY_SET(&pass->key, "rule", rule->text, rule->source.text);
	return is_first_sight(pass);
}

static void mark_with_parents(const struct record *record, uint32_t id, bool *cited)
{
	for (const struct record_program *program = record_program(record, id);
	     program->id && !cited[program - record->programs.items];
	     program = record_program(record, program->parent))
		cited[program - record->programs.items] = true;
}

static void thin_programs(struct pass *pass, struct record *spare)
{
	struct record *record = pass->record;
	AUTO_FREE bool *cited = xcalloc(record->programs.count + 1, sizeof(*cited));
	bool names_ports = false; /* port_wanted() will ask the programs again */

	VEC_EACH(access, &record->accesses)
		mark_with_parents(record, access->program, cited);
	VEC_EACH(access, &record->accesses)
		names_ports |= access->op == OP_RESOLVE && access->verdict == VERDICT_DENIED;
	VEC_EACH(program, &record->programs)
		if (is_new_program(pass, program) || names_ports)
			mark_with_parents(record, program->id, cited);
	SIFT(record, spare, programs, program, cited[program - record->programs.items]);
}

static void thin_rules(struct pass *pass, struct record *spare)
{
	struct record *record = pass->record;
	size_t count = record->rules.count;
	AUTO_FREE uint32_t *numbers = xcalloc(count + 1, sizeof(*numbers)); /* from 1; 0 to go */
	uint32_t kept = 0;

	VEC_EACH(access, &record->accesses)
		if (access->rule < count)
			numbers[access->rule] = 1;
	VEC_EACH(grant, &record->grants)
		if (grant->rule < count)
			numbers[grant->rule] = 1;
	for (size_t i = 0; i < count; i++)
		if (is_new_rule(pass, &record->rules.items[i]) || numbers[i])
			numbers[i] = ++kept;
	VEC_EACH(access, &record->accesses)
		if (access->rule < count)
			access->rule = numbers[access->rule] - 1;
	VEC_EACH(grant, &record->grants)
		if (grant->rule < count)
			grant->rule = numbers[grant->rule] - 1;
	SIFT(record, spare, rules, rule, numbers[rule - record->rules.items]);
}

/* The table's copy stands in for *text, until merge_clear(). */
static void share_text(struct pass *pass, char **text)
{
	bool is_new;

	KEY_SET(&pass->key, *text);
	free(*text);
	*text = look_up(pass, &is_new)->key;
}

static void thin(struct pass *pass)
{
	struct record *record = pass->record;
	AUTO(record_free_slot) struct record *spare = xcalloc(1, sizeof(*spare));
	AUTO_JSON json_t *paths = paths_to_new_accesses(pass);

	spare->header = TAKE(record->header);
	spare->policy = TAKE(record->policy);
	spare->others = TAKE(record->others);
	record->others = requests_fold(spare->others);
	SIFT(record, spare, accesses, access, access_stays(pass, access, paths));
	SIFT(record, spare, changes, change, change_stays(pass, change));
	SIFT(record, spare, traffic, traffic, traffic_stays(pass, traffic));
	SIFT(record, spare, repeats, repeat, false);
	thin_programs(pass, spare);
	thin_rules(pass, spare);
	VEC_EACH(command, &record->commands)
		share_text(pass, &command->text);
}

static void offer(void **original, void *item)
{
	if (!*original)
		*original = item;
}

static void take_in(struct merge *merge, struct record *record)
{
	struct pass pass = { merge, record, { 0 } };

	if (record->place >= MERGE_WHOLE_RUNS)
		thin(&pass);
	VEC_EACH(access, &record->accesses)
		offer(original_access(&pass, access), access);
	VEC_EACH(change, &record->changes)
		offer(original_change(&pass, change), change);
	VEC_EACH(traffic, &record->traffic)
		offer(original_traffic(&pass, traffic), traffic);
	merge->commands += record->commands.count;
	free(pass.key.items);
}

int merge_load(struct merge *merge, const struct strings *paths, enum record_depth depth,
	       struct error *err)
{
	int result = 0;

	VEC_EACH(path, paths) {
		int r = records_load(&(struct strings){ path, 1, 1 }, depth, &merge->records, err);

		if (r < 0)
			result = r;
		else if (paths->count > MERGE_WHOLE_RUNS)
			take_in(merge, merge->records.items[merge->records.count - 1]);
	}
	return result;
}

static void echo_free(struct echo *echo)
{
	free(echo->runs.items);
	free(echo->commands.items);
	free(echo);
}

void merge_clear(struct merge *merge)
{
	for (size_t i = MERGE_WHOLE_RUNS; i < merge->records.count; i++)
		VEC_EACH(command, &merge->records.items[i]->commands)
			command->text = NULL;
	records_clear(&merge->records);
	TABLE_CLEAR(merge->echoes, echo_free);
	TABLE_CLEAR(merge->seen, free);
}

const struct echo *merge_echo(const struct merge *merge, const void *original)
{
	struct echo *echo = NULL;

	if (merge)
		HASH_FIND_PTR(merge->echoes, &original, echo);
	return echo;
}
