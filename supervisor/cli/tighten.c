/* limen tighten */
#include "policy/tighten/tighten.h"

#include <string.h>
#include <sys/stat.h>

#include "common/base/blank.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/report/words.h"

struct request {
	const char *file, *add_denied;
	const char *project;
};

/* Says what may be missing from a run, and returns whether its audit is complete. */
static bool warn_about(const struct record *record)
{
	AUTO_FREE char *id = text_escape(record->id);

	words_warn_of_gaps(record);
	if (record->ended && record->status != 0)
		fprintf(stderr,
			"limen: %s exited with %d, so it may not have done all that the job does\n",
			id, record->status);
	VEC_EACH(spot, &record->blind_spots) {
		AUTO_FREE char *what = text_escape(spot->what);

		fprintf(stderr, "limen: %s has a blind spot: %s\n", id, what);
	}
	return record_is_complete(record);
}

/* The project is granted as a whole, and each sandbox has its own temporary folders. Elsewhere a
 * rule needs the real name. */
static bool lacks_its_name(const struct record *record, const struct record_access *access)
{
	const char *below = path_below(access->target, record->project)
				    ?: path_below(access->target, record->home);

	if (access->verdict == VERDICT_ALLOWED &&
	    (record_rule(record, access->rule)->directive == D_CWD ||
	     sighting_is_temporary(&(struct sighting){ record, access })))
		return false;
	return is_blanked(below ?: access->target);
}

/* Returns 1 if a use had to be left out. */
static int add_record(struct draft *draft, const struct record *record, struct error *err)
{
	const char *unnamed = NULL;

	if (strcmp(record->sensor, "off") == 0)
		return fail(err, EINVAL, "%s was not traced, so there is nothing to learn from it",
			    record->id);
	if (!tighten_add_run(draft, record->policy))
		return fail(err, EBADMSG, "the policy in the record '%s' is missing or damaged",
			    record->path);
	VEC_EACH(access, &record->accesses) {
		if (lacks_its_name(record, access)) {
			unnamed = access->verdict == VERDICT_ALLOWED ? access->target : unnamed;
			continue;
		}
		tighten_add_use(
			draft,
			&(struct use){ .target = access->target,
				       .op = access->op,
				       .verdict = access->verdict,
				       .level = access->level,
				       .rule = access->rule,
				       .created = access->created,
				       .directory = access->directory,
				       .link = access->link,
				       .exe = record_program(record, access->program)->exe });
	}
	if (!unnamed)
		return 0;

	AUTO_FREE char *shown = words_target(record, unnamed);

	fprintf(stderr,
		"limen: names such as %s held a variable's value, which records leave out; add "
		"their rules yourself\n",
		shown);
	return 1;
}

/* A recorded rule that lost a part of its operand would be read as a pattern. Returns whether there
 * was one. */
static bool disarm_blanked_rules(char **policy)
{
	AUTO_FREE char *draft = *policy;
	size_t size;
	FILE *out = must_alloc(open_memstream(policy, &size));

	for (const char *next = draft; *next;) {
		AUTO_FREE char *line = xstrndup(next, strcspn(next, "\n") + 1);

		if (line[0] != '#' && is_blanked(line))
			fputs("# Fill in the variable's value: ", out);
		fputs(line, out);
		next += strlen(line);
	}
	fclose(out);
	return size != strlen(draft);
}

/* `-o .limen/config` is the usual place, and a new project has no such folder yet. */
static void make_project_folder(const char *file)
{
	AUTO_FREE char *folder = xstrndup(file, (size_t)(path_name(file) - file));

	if (strcmp(folder, ".limen/") == 0 || text_ends_with(folder, "/.limen/"))
		mkdir(folder, 0777);
}

static int write_policy(const struct request *request, const struct strings *paths,
			const char *policy, bool complete, struct error *err)
{
	AUTO(output_clear) struct output output = { 0 };

	if (request->file)
		make_project_folder(request->file);

	int r = output_open(&output, request->file, paths, err);

	if (r < 0)
		return r;
	if (!complete)
		fputs("# INCOMPLETE: limen did not see all of the runs, so the job may need "
		      "more.\n",
		      output.stream);
	fputs(policy, output.stream);
	return output_commit(&output, err);
}

static int tighten_records(const struct request *request, const struct strings *paths,
			   const struct records *records, struct error *err)
{
	const struct record *newest = records->items[records->count - 1];
	AUTO_FREE char *home = dirs_home();
	bool is_local =
		home && strcmp(home, newest->home) == 0 && access(newest->project, F_OK) == 0;
	AUTO(tighten_free_slot)
	struct draft *draft = tighten_begin(home ? home : newest->home,
					    is_local ? newest->project : request->project);
	AUTO_FREE char *policy = NULL;
	AUTO_FREE char *account = NULL;
	bool complete = true;
	struct stat file;
	int r;

	VEC_EACH(record, records) {
		r = add_record(draft, *record, err);
		if (r < 0)
			return r;
		complete = warn_about(*record) && complete && r == 0;
	}
	r = tighten_finish(draft, request->add_denied, &policy, &account, err);
	if (r < 0)
		return r;
	complete = !disarm_blanked_rules(&policy) && complete;
	if (!complete && request->file && stat(request->file, &file) == 0 && S_ISREG(file.st_mode))
		return fail(
			err, EEXIST,
			"'%s' is not overwritten from an incomplete audit; run the job again, or "
			"leave out -o to see a draft",
			request->file);
	r = write_policy(request, paths, policy, complete, err);
	if (r < 0)
		return r;
	fputs(account, stderr);
	return complete ? 0 : EXIT_FINDING;
}

int command_tighten(char **argv, struct error *err)
{
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(records_clear) struct records records = { 0 };
	struct request request = { 0 };
	const struct flag flags[] = {
		{ "output", 'o', "FILE", &request.file, "write to FILE, such as .limen/config" },
		{ "add-denied", 0, NULL, &request.add_denied,
		  "also propose grants for denials, never for alerts" },
		SELECTION_FLAGS(selection),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "tighten [OPTION...] [RUN...]",
		.about =
			"Writes a policy that permits what the runs used and little more, and says "
			"on stderr\n"
			"what changed. Try it with `limen --config none --policy FILE -- COMMAND`.",
		.flags = flags,
		.max_runs = SIZE_MAX,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	request.project = selection.project;
	r = store_select(&selection.runs, &selection.filter, &paths, err);
	if (r == 0)
		r = records_load(&paths, RECORD_EVERYTHING, &records, err);
	return r != 0 || records.count == 0 ? r : tighten_records(&request, &paths, &records, err);
}
