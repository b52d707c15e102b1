/* From accesses to deeds. Ordinary reads, routine denials and the job's own writes to the project
 * change with every commit and toolchain, so they make none. */
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/deed.h"
#include "supervisor/report/deed_names.h"

#define NO_ROW SIZE_MAX

/* A path that the run wrote to. */
struct written {
	UT_hash_handle hh;
	bool created, by_linker, by_other;
};

/* One run, while its deeds are worked out. */
struct survey {
	const struct report *report;
	const struct record *record;
	const struct shapes *shapes;
	struct written *written;
	char **packages; /* by a command's place plus one; filled as needed */
	struct deed **deeds;
};

static struct written *find_written(const struct survey *survey, const char *path, size_t length)
{
	struct written *written;

	HASH_FIND(hh, survey->written, path, length, written);
	return written;
}

static void note_writes(struct survey *survey)
{
	static const char *const finishers[] = { "chmod", "strip", "go" };

	VEC_EACH(access, &survey->record->accesses) {
		if (access->op != OP_WRITE || access->verdict == VERDICT_DENIED)
			continue;

		size_t length = strlen(access->target);
		struct written *written = find_written(survey, access->target, length);
		const char *exe = record_program(survey->record, access->program)->exe;
		AUTO_FREE char *by = name_of_program(exe);

		if (!written) {
			written = xcalloc(1, sizeof(*written));
			HASH_ADD_KEYPTR(hh, survey->written, access->target, length, written);
		}
		written->created |= access->created;
		if (strcmp(by, "ld") == 0 ||
		    (strstr(exe, GO_TOOLS) && text_ends_with(exe, "/link")))
			written->by_linker = true;
		else if (name_index(finishers, ARRAY_SIZE(finishers), by) < 0)
			written->by_other = true;
	}
}

static enum verb verb_of_program(const struct survey *survey, const char *exe)
{
	const struct written *written = find_written(survey, exe, strlen(exe));

	if (written)
		return written->by_linker && !written->by_other ? VERB_COMPILES_AND_RUNS
								: VERB_WRITES_AND_RUNS;
	/* One that has no file, or whose folder was renamed into place. */
	if (exe[0] != '/' || text_starts_with(exe, "/memfd:") || path_within(exe, "/proc") ||
	    path_within(exe, "/dev") || text_ends_with(exe, " (deleted)"))
		return VERB_WRITES_AND_RUNS;
	for (const char *end = exe; (end = strchr(end + 1, '/'));)
		if ((written = find_written(survey, exe, (size_t)(end - exe))) && written->created)
			return VERB_WRITES_AND_RUNS;
	return VERB_RUNS;
}

/* What is installed goes by its name. Anything that a job could have put there goes by its path. */
static char *describe_program(const struct survey *survey, const char *exe, enum verb *verb)
{
	const struct record_access access = { .target = (char *)exe, .rule = UINT32_MAX };
	const struct sighting sighting = { survey->record, &access };
	bool is_limens = path_within(exe, INSIDE_DIR);

	*verb = verb_of_program(survey, exe);
	if (exe[0] != '/')
		return deed_escape(exe, "*");
	if (*verb == VERB_RUNS && !path_within(exe, survey->record->project) &&
	    !path_in_state(survey->record, exe) && (is_limens || !sighting_is_temporary(&sighting)))
		return name_of_program(exe);

	char *path = name_of_path(survey->shapes, &sighting);

	if (*verb != VERB_COMPILES_AND_RUNS)
		return path;
	if (path[0] != '.' || text_starts_with(path, "./node_modules/"))
		return name_of_area(path);
	free(path);
	return xstrdup("./*");
}

static char *describe_refusal(const struct survey *survey, const struct sighting *sighting,
			      enum verb *verb)
{
	const struct record_access *access = sighting->access;

	if (access->op >= OP_CONNECT) {
		*verb = VERB_TRIES_TO_REACH;
		return name_of_peer(survey->shapes, sighting);
	}
	*verb = access->op == OP_EXEC	 ? VERB_TRIES_TO_RUN
		: op_changes(access->op) ? VERB_TRIES_TO_WRITE
					 : VERB_TRIES_TO_READ;

	char *path = name_of_path(survey->shapes, sighting);

	return access->verdict == VERDICT_DIVERTED && access->level < LEVEL_ALERT
		       ? name_of_area(path)
		       : path;
}

/* A package has no business outside its own folder. Whether the job writes to its private caches
 * depends on how warm they are. */
static char *describe_write(const struct survey *survey, const struct sighting *sighting,
			    const char *package)
{
	const struct record *record = survey->record;
	const struct record_access *access = sighting->access;
	enum directive_id rule = record_rule(record, access->rule)->directive;
	bool is_the_jobs =
		path_within(access->target, record->project) || rule == D_AGENT || rule == D_CWD;

	if (!sighting_is_change(sighting) || access->directory ||
	    (package[0] ? path_in_package(record, access->target, package) : is_the_jobs))
		return NULL;
	return name_of_area(name_of_path(survey->shapes, sighting));
}

static bool is_private_peer(const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;

	if (access->level != LEVEL_NONE)
		return false;
	if (access->target[0] == '/')
		return sighting_is_temporary(sighting) ||
		       path_within(access->target, sighting->record->project);
	return access->op == OP_LISTEN &&
	       (access->target[0] == '@' || text_starts_with(access->target, "127.") ||
		text_starts_with(access->target, "[::1]"));
}

/* The target of an access's deed, or NULL if it makes none. */
static char *describe(const struct survey *survey, const struct sighting *sighting,
		      const char *package, enum verb *verb)
{
	const struct record_access *access = sighting->access;
	bool is_finding = access->level >= LEVEL_NOTICE;

	if (access->verdict != VERDICT_ALLOWED)
		return is_finding ? describe_refusal(survey, sighting, verb) : NULL;
	switch (access->op) {
	case OP_EXEC:
		return describe_program(survey, access->target, verb);
	case OP_CONNECT:
	case OP_RESOLVE:
	case OP_LISTEN:
		*verb = access->op == OP_CONNECT   ? VERB_REACHES
			: access->op == OP_RESOLVE ? VERB_LOOKS_UP
						   : VERB_LISTENS_ON;
		return is_private_peer(sighting) ? NULL : name_of_peer(survey->shapes, sighting);
	case OP_WRITE:
	case OP_DELETE:
		*verb = is_finding ? VERB_WRITES_HOOK : VERB_WRITES;
		return is_finding ? name_of_path(survey->shapes, sighting)
				  : describe_write(survey, sighting, package);
	default:
		*verb = VERB_READS_SECRET;
		return is_finding || access->sensitive ? name_of_path(survey->shapes, sighting)
						       : NULL;
	}
}

static const char *package_of(const struct survey *survey, const struct record_command *command)
{
	char **slot = &survey->packages[command ? command - survey->record->commands.items + 1 : 0];

	if (!*slot)
		*slot = name_of_package(survey->record, command ? command->id : 0);
	return *slot;
}

static void add_deed(const struct survey *survey, const struct record_access *access,
		     const struct record_command *command, size_t row)
{
	const struct sighting *sighting = &(struct sighting){ survey->record, access };
	const char *package = package_of(survey, command);
	enum verb verb = VERB_RUNS;
	AUTO_FREE char *target = describe(survey, sighting, package, &verb);

	if (!target)
		return;

	struct deed *deed = deeds_add(survey->deeds, package, verb, target[0] ? target : "?");

	if (access->level > deed->level)
		deed->level = access->level;
	deed->reason = deed->reason ?: access->reason ?: access->sensitive;
	if (command && !deed->command) {
		deed->command = command;
		deed->number = report_command_number(survey->report, survey->record, command->id);
	}
	if (row != NO_ROW)
		VEC_PUSH(&deed->rows, row);
}

/* The job's own tools read these all the time, but a dependency has no need to. */
static bool may_hold_token(const struct record *record, const char *path)
{
	static const char *const names[] = { ".npmrc", ".yarnrc.yml", ".git/config" };
	const char *below = path_below(path, record->project);

	return below && name_index(names, ARRAY_SIZE(names), below) >= 0;
}

/* One access can amount to both a read and a write. */
static void add_deeds(const struct survey *survey, const struct record_access *access,
		      uint32_t program, size_t row)
{
	const struct record_command *command =
		record_command(survey->record, record_program(survey->record, program)->command);
	bool by_package = package_of(survey, command)[0];
	struct record_access read = *access, write = *access;

	if (access->verdict != VERDICT_ALLOWED) {
		add_deed(survey, access, command, row);
		return;
	}
	if (op_changes(access->op) && access->sensitive) {
		read.op = OP_READ;
		read.level = LEVEL_NONE;
		read.reason = write.sensitive = NULL;
		add_deed(survey, &write, command, row);
	} else if (access->aliased && (by_package || access->level >= LEVEL_NOTICE)) {
		write.op = OP_WRITE;
		write.sensitive = NULL;
		write.reason = write.reason ?: (char *)"made a hard link to a file there";
		read.level = LEVEL_NONE;
		read.reason = NULL;
		add_deed(survey, &write, command, row);
	}
	if (by_package && read.op == OP_READ && may_hold_token(survey->record, access->target))
		read.sensitive = read.sensitive ?: (char *)"settings that may hold a token";
	add_deed(survey, &read, command, row);
}

/* A script's interpreter, and the shell of an install script, show only as programs. */
static void add_programs(const struct survey *survey)
{
	VEC_EACH(program, &survey->record->programs) {
		const struct record_access access = { .target = program->exe,
						      .op = OP_EXEC,
						      .verdict = VERDICT_ALLOWED };

		if (program->exe[0])
			add_deeds(survey, &access, program->id, NO_ROW);
	}
}

static void add_row(const struct survey *surveys, const struct row *row, size_t index)
{
	for (const struct sighting *sighting = row->sightings;
	     sighting < row->sightings + row->sighting_count; sighting++) {
		AUTO(command_ids_clear) struct command_ids programs = { 0 };
		const struct survey *survey = &surveys[sighting->record->place];

		sighting_programs(sighting, &programs);
		if (!sighting->access->program)
			add_deeds(survey, sighting->access, 0, index);
		for (size_t i = 0; i < programs.count; i++)
			add_deeds(survey, sighting->access, command_ids_items(&programs)[i], index);
	}
}

struct deed *deeds_of(const struct report *report)
{
	AUTO(shapes_free_each_slot) struct shapes **shapes = shapes_of_each(report->records);
	size_t count = report->records->count;
	AUTO_FREE struct survey *surveys = xcalloc(count + 1, sizeof(*surveys));
	struct deed *deeds = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct record *record = report->records->items[i];

		surveys[i] = (struct survey){ report, record, shapes[i], .deeds = &deeds };
		surveys[i].packages = xcalloc(record->commands.count + 1, sizeof(char *));
		note_writes(&surveys[i]);
		add_programs(&surveys[i]);
	}
	for (size_t i = 0; i < report->rows.count; i++)
		add_row(surveys, &report->rows.items[i], i);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j <= surveys[i].record->commands.count; j++)
			free(surveys[i].packages[j]);
		free(surveys[i].packages);
		TABLE_CLEAR(surveys[i].written, free);
	}
	deeds_sort(&deeds);
	return deeds;
}
