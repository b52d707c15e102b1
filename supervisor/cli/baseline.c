/* limen baseline */
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/report/expected.h"
#include "supervisor/report/words.h"

static int write_baseline(const struct records *records, struct output *output, struct error *err)
{
	AUTO(report_clear) struct report report = { 0 };
	bool complete = true;

	VEC_EACH(record, records) {
		if (record_is_altered(*record))
			return fail(err, EBADMSG, "'%s' is not as limen wrote it; record it again",
				    (*record)->path);
		words_warn_of_gaps(*record);
		complete &= record_is_complete(*record);
	}
	if (!complete && output->draft)
		return fail(err, EINVAL,
			    "a baseline from an incomplete audit would lack lines, so '%s' is not "
			    "written; run the job again, or leave out -o",
			    output->path);
	report_build(&report, records);

	AUTO(deeds_clear) struct deed *deeds = deeds_of(&report);

	expected_shorten(&deeds);
	expected_write(deeds, output->stream);
	return output_commit(output, err) ?: complete ? 0 : EXIT_FINDING;
}

int command_baseline(char **argv, struct error *err)
{
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(records_clear) struct records records = { 0 };
	AUTO(output_clear) struct output output = { 0 };
	const char *file = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", &file, "write to FILE" },
		SELECTION_FLAGS(selection),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "baseline [OPTION...] [RUN...]",
		.about = "Lists the hosts, programs, writes and secrets that runs used, by "
			 "package.\n"
			 "Review and commit it, and --fail-on any --baseline FILE fails on all "
			 "else.",
		.flags = flags,
		.max_runs = SIZE_MAX,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	return store_select(&selection.runs, &selection.filter, &paths, err)
		       ?: records_load(&paths, RECORD_EVERYTHING, &records, err)
		       ?: output_open(&output, file, &paths, err)
		       ?: write_baseline(&records, &output, err);
}
