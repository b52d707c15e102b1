#include "supervisor/record/record.h"

#include <inttypes.h>
#include <string.h>

const char *const record_change_names[] = { "added", "modified", "deleted", "renamed" };
const char *const record_fate_names[] = { "applied", "held", "discarded" };

static void free_commands_and_changes(struct record *record)
{
	VEC_EACH(command, &record->commands) {
		free(command->text);
		free(command->package);
	}
	VEC_EACH(change, &record->changes) {
		free(change->path);
		free(change->from);
		command_ids_clear(&change->commands);
	}
	VEC_EACH(branch, &record->branches) {
		free(branch->repository);
		free(branch->name);
		command_ids_clear(&branch->commands);
	}
	free(record->commands.items);
	free(record->changes.items);
	free(record->branches.items);
}

void record_free(struct record *record)
{
	if (!record)
		return;

	char *texts[] = { record->path,	   record->id,	 record->started, record->cwd,
			  record->project, record->home, record->agent,	  record->sensor };

	ARRAY_EACH(text, texts)
		free(*text);
	rules_clear(&record->rules);
	VEC_EACH(program, &record->programs) {
		free(program->exe);
		strings_clear(&program->argv);
	}
	VEC_EACH(access, &record->accesses) {
		free(access->target);
		free(access->reason);
		free(access->sensitive);
		free(access->name);
		command_ids_clear(&access->commands);
	}
	free_commands_and_changes(record);
	free(record->repeats.items);
	VEC_EACH(traffic, &record->traffic) {
		free(traffic->target);
		free(traffic->address);
	}
	VEC_EACH(spot, &record->blind_spots)
		free(spot->what);
	free(record->programs.items);
	free(record->accesses.items);
	free(record->traffic.items);
	free(record->blind_spots.items);
	strings_clear(&record->command);
	json_decref(record->header);
	json_decref(record->policy);
	free(record->grants.items);
	json_decref(record->others);
	lines_close(&record->lines);
	free(record);
}

static int compare_program(const void *id, const void *program)
{
	uint32_t a = *(const uint32_t *)id, b = ((const struct record_program *)program)->id;

	return (a > b) - (a < b);
}

static int compare_access(const void *id, const void *access)
{
	uint32_t a = *(const uint32_t *)id, b = ((const struct record_access *)access)->id;

	return (a > b) - (a < b);
}

static int compare_command(const void *id, const void *command)
{
	command_id a = *(const command_id *)id, b = ((const struct record_command *)command)->id;

	return (a > b) - (a < b);
}

/* Ids rise through a record. */
#define FIND_ID(vec, id, compare)                                                                  \
	((vec).count ? bsearch(&(id), (vec).items, (vec).count, sizeof(*(vec).items), compare)     \
		     : NULL)

struct record_access *record_access(const struct record *record, uint32_t id)
{
	return FIND_ID(record->accesses, id, compare_access);
}

const struct record_command *record_command(const struct record *record, command_id id)
{
	return FIND_ID(record->commands, id, compare_command);
}

const struct record_program *record_program(const struct record *record, uint32_t id)
{
	static const struct record_program unknown = { .exe = (char *)"" };
	const struct record_program *program = FIND_ID(record->programs, id, compare_program);

	return program ? program : &unknown;
}

const struct rule *record_rule(const struct record *record, uint32_t index)
{
	static const struct rule unknown = { .text = (char *)"unknown",
					     .directive = D_NONE,
					     .operand = (char *)"",
					     .source = { SOURCE_PROFILE, (char *)"", 0,
							 (char *)"not in the record" } };

	return index < record->rules.count ? &record->rules.items[index] : &unknown;
}

bool record_is_altered(const struct record *record)
{
	return record->chain.broken ||
	       (!record->running && record->chain.sealed < record->chain.lines);
}

static void add_losses(const struct record *record, struct strings *gaps)
{
	uint64_t explained =
		record->full.alerts + record->full.notices + record->full.others + record->untraced;
	uint64_t lost = record->lost > explained ? record->lost - explained : 0;

	if (record->full.limit)
		strings_addf(gaps,
			     "the record reached its limit of %" PRIu64 " MiB; left out: %" PRIu64
			     " alerts, %" PRIu64 " notices and %" PRIu64 " other events",
			     record->full.limit >> 20, record->full.alerts, record->full.notices,
			     record->full.others);
	if (lost)
		strings_addf(gaps, "%" PRIu64 " event%s lost", lost, lost == 1 ? " was" : "s were");
}

void record_gaps(const struct record *record, struct strings *gaps)
{
	if (record->format > RECORD_NEWEST_FORMAT)
		strings_addf(gaps,
			     "the record has format %" PRIu64
			     ", newer than this limen's %d, and may "
			     "be misread; upgrade limen",
			     record->format, RECORD_NEWEST_FORMAT);
	if (record->damaged == 1)
		strings_addf(gaps, "line %zu of the record is damaged", record->first_damaged);
	if (record->damaged > 1)
		strings_addf(gaps, "%zu lines of the record are damaged, from line %zu",
			     record->damaged, record->first_damaged);
	if (record->chain.broken)
		strings_addf(gaps,
			     "the record was changed: its hash chain is broken between lines %zu "
			     "and %zu",
			     record->chain.sealed + 1, record->chain.broken);
	else if (record_is_altered(record))
		strings_addf(gaps, "the record has no seal from line %zu on",
			     record->chain.sealed + 1);
	if (record->running)
		strings_add(gaps, "the run is still going");
	else if (!record->ended)
		strings_add(gaps, "the record was cut short before the run's end");
	if (record->untraced)
		strings_addf(gaps,
			     "limen-trace stopped %.1f s into the run, and no file call after that "
			     "was seen",
			     (double)record->untraced_ms / 1000);
	add_losses(record, gaps);
	if (strcmp(record->sensor, "off") == 0)
		strings_add(gaps, "no sensor was watching");
}

bool record_is_complete(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };

	record_gaps(record, &gaps);
	return gaps.count == 0;
}
