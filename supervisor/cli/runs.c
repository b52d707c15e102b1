/* limen runs */
#include <string.h>

#include "common/base/duration.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/record/retention.h"
#include "supervisor/report/words.h"

#define COMMAND_WIDTH 48

/* The operand of --touched, read both ways: "example.com" could be a file. */
struct needle {
	const char *text;
	char *path;
};

/* Records name files with links resolved, and the file itself may be gone by now. */
static char *needle_path(const char *text)
{
	bool tilde = text[0] == '~' && (text[1] == '/' || text[1] == '\0');
	AUTO_FREE char *base = tilde ? dirs_home() : getcwd(NULL, 0);
	AUTO_FREE char *path =
		path_join(base ? base : "/", tilde ? text + strspn(text, "~/") : text);
	AUTO_RESOLUTION struct resolution found = resolve_path(path, NULL);

	return TAKE(found.path);
}

static bool matches(const struct needle *needle, const char *target)
{
	size_t length = strlen(needle->text);

	if (target[0] == '/')
		return path_within(target, needle->path);
	return strncasecmp(target, needle->text, length) == 0 &&
	       (target[length] == '\0' || target[length] == ':');
}

static bool touched(const struct record *record, const struct needle *needle)
{
	VEC_EACH(access, &record->accesses)
		if (matches(needle, access->target))
			return true;
	return false;
}

static void print_run(struct record *record, bool json, size_t *printed)
{
	const struct records records = { &record, 1, 1 };
	AUTO(report_clear) struct report report = { 0 };
	size_t levels[LEVEL_COUNT] = { 0 };

	report_build(&report, &records);
	VEC_EACH(row, &report.rows)
		levels[row_access(row)->level]++;
	if (json) {
		json_t *run = report_run_json(record);

		json_object_set_new(run, "alerts", json_integer(levels[LEVEL_ALERT]));
		json_object_set_new(run, "notices", json_integer(levels[LEVEL_NOTICE]));
		json_object_set_new(run, "record", json_from_bytes(record->path));
		report_put_json(stdout, run, printed);
		return;
	}

	const struct palette *ink = palette_for(stdout);
	AUTO_FREE char *id = text_escape(record->id);
	AUTO_FREE char *outcome = words_outcome(record);
	AUTO_FREE char *project = words_target(record, record->project);
	AUTO_FREE char *command = words_command(record->command.items, COMMAND_WIDTH);

	if ((*printed)++ == 0)
		printf("%s%-20s  %-9s  ALERTS  NOTICES  %-20s  COMMAND%s\n", ink->dim, "RUN",
		       "RESULT", "PROJECT", ink->reset);
	printf("%-20s  %-9s  %s%6zu%s  %s%7zu%s  %-20s  %s%s\n", id, outcome,
	       levels[LEVEL_ALERT] ? ink->level[LEVEL_ALERT] : ink->dim, levels[LEVEL_ALERT],
	       ink->reset, levels[LEVEL_NOTICE] ? ink->level[LEVEL_NOTICE] : ink->dim,
	       levels[LEVEL_NOTICE], ink->reset, project, command,
	       record->ended && !record_is_complete(record) ? "  (audit incomplete)" : "");
}

static int list_runs(const struct strings *paths, const char *target, bool json, struct error *err)
{
	AUTO_FREE char *path = target ? needle_path(target) : NULL;
	const struct needle needle = { target, path };
	size_t printed = 0;
	int result = 0;

	if (json)
		fputs("{\"format\": 1,\n \"runs\": [", stdout);
	for (size_t i = paths->count; i-- > 0;) {
		AUTO(record_free_slot) struct record *record = NULL;
		int r = record_load(paths->items[i], target ? RECORD_EVERYTHING : RECORD_FINDINGS,
				    &record, err);

		if (r < 0)
			result = r;
		else if (!target || touched(record, &needle))
			print_run(record, json, &printed);
	}
	if (json)
		puts("]}");
	else if (printed == 0)
		fputs("limen: no runs found\n", stderr);
	return output_finish_stdout(result, err);
}

static int prune_runs(const struct strings *paths, const char *age_text, struct error *err)
{
	uint64_t age;
	size_t removed = 0;
	int r = duration_parse(age_text, &age, err);

	for (size_t i = 0; r >= 0 && i < paths->count; i++) {
		const char *name = path_name(paths->items[i]);
		AUTO_FREE char *id = xstrndup(name, strcspn(name, "."));
		AUTO_FREE char *shown = text_escape(id);

		r = retention_prune(paths->items[i], age, err);
		removed += r == PRUNE_REMOVED;
		if (r == PRUNE_HELD)
			printf("kept %s: apply or discard its changes first\n", shown);
	}
	if (r < 0)
		return r;

	AUTO_FREE char *count = words_count(removed, "run");

	printf("removed %s\n", count);
	return output_finish_stdout(0, err);
}

int command_runs(char **argv, struct error *err)
{
	static const char *const formats[] = { "text", "json" };
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(strings_clear) struct strings paths = { 0 };
	const char *target = NULL, *age = NULL, *format = NULL;
	const struct flag flags[] = {
		{ "touched", 0, "TARGET", &target,
		  "runs that tried a file, a folder's contents or a host" },
		{ "prune", 0, "AGE", &age,
		  "delete the records of runs older than AGE, such as 30d" },
		{ "format", 0, "FORMAT", &format, "text (the default) or json" },
		SELECTION_FLAGS(selection),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "runs [OPTION...]",
		.about = "Lists the recorded runs of every project, newest first.",
		.flags = flags
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	if (age && (target || format))
		return fail(err, EINVAL, "--prune goes with neither --touched nor --format");
	if (target && !target[0])
		return fail(err, EINVAL, "--touched takes a path or a host, and got an empty word");

	int json = flags_choose("format", format, formats, ARRAY_SIZE(formats), err);

	if (!selection.filter.since && !selection.filter.agent)
		selection.filter.project = NULL;
	if (json < 0)
		return json;
	r = age && !selection.filter.project ? store_list_files(&paths, err)
					     : store_list(&selection.filter, &paths, err);
	if (r < 0)
		return r;
	return age ? prune_runs(&paths, age, err) : list_runs(&paths, target, json, err);
}
