/* limen report */
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/report/fail_on.h"
#include "supervisor/report/merge.h"
#include "supervisor/report/words.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HTML,
	FORMAT_SARIF,
	FORMAT_MARKDOWN,
	FORMAT_COUNT,
};

static const char *const format_names[FORMAT_COUNT] = { "text", "json", "html", "sarif",
							"markdown" };

static void (*const writers[FORMAT_COUNT])(const struct report *, FILE *) = {
	report_write_text,  report_write_json,	   report_write_html,
	report_write_sarif, report_write_markdown,
};

struct request {
	const char *all, *format, *file, *fail_on, *baseline, *by;
	bool by_command;
};

/* A program that reads the other formats finds this in them, but its user may not. */
static void warn_of_gaps(const struct records *records)
{
	VEC_EACH(record, records)
		words_warn_of_gaps(*record);
}

static int write_report(const struct request *request, enum format format,
			const struct fail_on *limit, const struct strings *paths, struct error *err)
{
	AUTO(merge_clear) struct merge merge = { 0 };
	AUTO(report_clear) struct report report = { .merge = &merge, .all = request->all };
	AUTO(output_clear) struct output output = { 0 };
	bool everything = request->all || format == FORMAT_HTML || fail_on_needs_everything(limit);
	int r = output_open(&output, request->file, paths, err);

	if (r < 0)
		return r;

	enum record_depth depth = everything ? RECORD_EVERYTHING : RECORD_EFFECTS;
	int unread = fail_on_goes_by_package(limit)
			     ? records_load(paths, depth, &merge.records, err)
			     : merge_load(&merge, paths, depth, err);

	if (merge.records.count == 0)
		return unread;
	report_build(&report, &merge.records);

	bool passes = fail_on_apply(limit, &report);

	if (format == FORMAT_TEXT && request->by_command)
		report_write_by_command(&report, output.stream);
	else
		writers[format](&report, output.stream);
	r = output_commit(&output, err);
	if (format != FORMAT_TEXT || request->file)
		warn_of_gaps(&merge.records);
	if (!passes)
		fail_on_print(&report);
	if (r < 0 || unread < 0)
		return r < 0 ? r : unread;
	return passes ? 0 : EXIT_FINDING;
}

int command_report(char **argv, struct error *err)
{
	static const char *const orders[] = { "level", "command" };
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(fail_on_clear) struct fail_on limit = { 0 };
	struct request request = { 0 };
	const struct flag flags[] = {
		{ "all", 0, NULL, &request.all, "list routine denials and allowed accesses too" },
		{ "by", 0, "ORDER", &request.by,
		  "level (the default), or command: each one in turn" },
		{ "format", 0, "FORMAT", &request.format,
		  "text (the default), json, html, sarif or markdown" },
		{ "output", 'o', "FILE", &request.file, "write to FILE" },
		{ "fail-on", 0, "LEVEL", &request.fail_on,
		  "exit 1 on an alert, notice or any access, or an incomplete audit" },
		{ "baseline", 0, "FILE", &request.baseline,
		  "count only what a baseline, or a run, does not have" },
		SELECTION_FLAGS(selection),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "report [OPTION...] [RUN...]",
		.about = "Shows what runs tried to touch, worst first, and the rule that decided.",
		.flags = flags,
		.max_runs = SIZE_MAX,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;

	int format = flags_choose("format", request.format, format_names, FORMAT_COUNT, err);
	int by = flags_choose("by", request.by, orders, ARRAY_SIZE(orders), err);

	if (format < 0 || by < 0)
		return -EINVAL;
	request.by_command = by;
	r = fail_on_prepare(&limit, request.fail_on, request.baseline, selection.project, err);
	if (r == 0)
		r = store_select(&selection.runs, &selection.filter, &paths, err);
	return r < 0 ? r : write_report(&request, format, &limit, &paths, err);
}
