/* limen diff */
#include "common/base/text.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"
#include "supervisor/report/shape.h"
#include "supervisor/report/words.h"

struct side {
	const struct record *record;
	struct shapes *shapes;
	char sign;
	const char *name; /* in JSON */
};

static void print_text(const struct side *side, const struct shape *shape, size_t *printed)
{
	const struct palette *ink = palette_for(stdout);
	const struct record_access *access = shape->worst.access;
	AUTO_FREE char *target = text_escape(shape_target(shape->key));
	AUTO_FREE char *program = words_program(record_program(side->record, access->program));

	if ((*printed)++ == 0) {
		AUTO_FREE char *id = text_escape(side->record->id);

		printf("%sOnly in %s%s\n", ink->bold, id, ink->reset);
	}
	printf("%c %s%-9s%s%-8s%s  by %s", side->sign, ink->level[access->level],
	       verdict_names[access->verdict], ink->reset, op_names[access->op], target, program);
	if (access->level != LEVEL_NONE)
		printf(" (%s)", level_names[access->level]);
	putchar('\n');
}

static void print_json(const struct side *side, const struct shape *shape, size_t *printed)
{
	const struct record_access *access = shape->worst.access;

	/* clang-format off */
	report_put_json(stdout, json_pack("{ss so so ss ss so}",
		"op", op_names[access->op],
		"target", json_from_bytes(access->target),
		"shape", json_from_bytes(shape_target(shape->key)),
		"verdict", verdict_names[access->verdict],
		"level", level_names[access->level],
		"exe", json_from_bytes(record_program(side->record, access->program)->exe)), printed);
	/* clang-format on */
}

/* Prints what only one side did, and returns how much that was. */
static size_t print_side(const struct side *side, const struct side *other, bool json)
{
	size_t printed = 0;

	if (json)
		printf(",\n \"%s\": [", side->name);
	for (const struct shape *shape = shapes_sorted(side->shapes); shape; shape = shape->hh.next)
		if (!shapes_find(other->shapes, shape->key))
			(json ? print_json : print_text)(side, shape, &printed);
	if (json)
		putchar(']');
	return printed;
}

static int compare(const struct record *first, const struct record *second, bool json)
{
	AUTO(shapes_free_slot) struct shapes *first_shapes = shapes_of(first);
	AUTO(shapes_free_slot) struct shapes *second_shapes = shapes_of(second);
	const struct side before = { first, first_shapes, '-', "removed" };
	const struct side after = { second, second_shapes, '+', "added" };
	size_t runs = 0;

	words_warn_of_gaps(first);
	words_warn_of_gaps(second);
	if (json) {
		fputs("{\"format\": 1,\n \"runs\": [", stdout);
		report_put_json(stdout, report_run_json(first), &runs);
		report_put_json(stdout, report_run_json(second), &runs);
		putchar(']');
	}

	size_t differences = print_side(&before, &after, json);

	differences += print_side(&after, &before, json);

	bool complete = record_is_complete(first) && record_is_complete(second);

	if (json)
		puts("}");
	else if (differences == 0)
		puts(complete ? "The two runs made the same accesses."
			      : "No difference is recorded, but an audit is incomplete.");
	return differences || !complete ? EXIT_FINDING : 0;
}

int command_diff(char **argv, struct error *err)
{
	static const char *const formats[] = { "text", "json" };
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO(strings_clear) struct strings paths = { 0 };
	AUTO(records_clear) struct records records = { 0 };
	const char *format = NULL;
	const struct flag flags[] = {
		{ "format", 0, "FORMAT", &format, "text (the default) or json" },
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "diff RUN RUN",
		.about =
			"Lists the accesses that one run made and the other did not, and exits 1 "
			"if there\n"
			"are any or an audit is incomplete. Process ids, temporary names and where "
			"the\n"
			"project and the home are make no difference.",
		.flags = flags,
		.min_runs = 2,
		.max_runs = 2,
	};
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;

	int json = flags_choose("format", format, formats, ARRAY_SIZE(formats), err);

	if (json < 0)
		return json;
	VEC_EACH(run, &selection.runs) {
		AUTO_FREE char *path = NULL;

		r = store_find(*run, selection.project, &path, err);
		if (r < 0)
			return r;
		strings_add(&paths, path);
	}
	r = records_load(&paths, RECORD_EVERYTHING, &records, err);
	if (r < 0)
		return r;
	return output_finish_stdout(compare(records.items[0], records.items[1], json), err);
}
