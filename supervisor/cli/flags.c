#include "supervisor/cli/flags.h"

#include <getopt.h>
#include <string.h>

#include "common/base/text.h"
#include "policy/language/project.h"
#include "supervisor/cli/output.h"

#define MAX_FLAGS 16
#define FIRST_LONG_CODE 256

struct table {
	struct flag flags[MAX_FLAGS];
	struct option options[MAX_FLAGS + 1];
	char letters[2 * MAX_FLAGS + 3];
	size_t count;
};

static void add_flags(struct table *table, const struct flag *flag)
{
	for (; flag && flag->name && table->count < MAX_FLAGS; flag++) {
		int code = flag->letter ? flag->letter : FIRST_LONG_CODE + (int)table->count;

		if (flag->letter)
			sprintf(strchr(table->letters, '\0'), "%c%s", flag->letter,
				flag->operand ? ":" : "");
		table->options[table->count] =
			(struct option){ flag->name, flag->operand != NULL, NULL, code };
		table->flags[table->count++] = *flag;
	}
}

static const struct flag *find_flag(const struct table *table, int code)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->options[i].val == code)
			return &table->flags[i];
	return NULL;
}

static void print_help(const struct usage *usage, const struct table *table)
{
	printf("usage: limen %s\n\n%s\n\n", usage->synopsis, usage->about);
	for (const struct flag *flag = table->flags; flag < table->flags + table->count; flag++) {
		AUTO_FREE char *letter =
			flag->letter ? xasprintf("-%c,", flag->letter) : xstrdup("");
		AUTO_FREE char *form =
			xasprintf("--%s %s", flag->name, flag->operand ? flag->operand : "");

		printf("  %-4s%-19s%s\n", letter, form, flag->help);
	}
	if (strstr(usage->synopsis, "RUN"))
		puts("\nRUN is an id, a unique prefix of one, a record file, or `last`: the newest "
		     "run of this\nproject, else the newest of all.");
}

static int read_words(const struct usage *usage, const struct table *table, int argc, char **argv,
		      struct strings *runs, struct error *err)
{
	optind = 0;
	for (int code;
	     (code = getopt_long(argc, argv, table->letters, table->options, NULL)) >= 0;) {
		const struct flag *flag = find_flag(table, code);

		if (flag)
			*flag->value = flag->operand ? optarg : flag->name;
		else if (code == 1)
			strings_add(runs, optarg);
		else if (code == ':')
			return fail(err, EINVAL, "%s needs a value", argv[optind - 1]);
		else if (optopt && !find_flag(table, optopt))
			return fail(err, EINVAL, "unknown option '-%c'; usage: limen %s", optopt,
				    usage->synopsis);
		else
			return fail(err, EINVAL, "unknown option '%s'; usage: limen %s",
				    argv[optind - 1], usage->synopsis);
	}
	while (optind < argc)
		strings_add(runs, argv[optind++]);
	return 0;
}

static int find_project(const char *workdir, char **ret, struct error *err)
{
	AUTO(policy_free_slot) struct policy *policy = xcalloc(1, sizeof(*policy));
	int r = project_locate(policy, workdir, err);

	if (r == 0)
		*ret = TAKE(policy->project);
	return r;
}

int flags_parse(const struct usage *usage, int argc, char **argv, struct selection *selection,
		struct error *err)
{
	const char *workdir = NULL, *help = NULL;
	const struct flag common[] = {
		{ "workdir", 0, "DIR", &workdir,
		  "the project, if not the one around this directory" },
		{ "help", 'h', NULL, &help, "show this" },
		{ 0 },
	};
	struct table table = { .letters = "-:" };

	add_flags(&table, usage->flags);
	add_flags(&table, common);

	int r = read_words(usage, &table, argc, argv, &selection->runs, err);

	if (r < 0)
		return r;
	if (help) {
		print_help(usage, &table);
		return output_finish_stdout(0, err);
	}
	if (selection->runs.count < usage->min_runs || selection->runs.count > usage->max_runs)
		return fail(err, EINVAL,
			    "usage: limen %s (to run a program of that name, put -- before it)",
			    usage->synopsis);
	r = find_project(workdir, &selection->project, err);
	selection->filter.project = selection->project;
	return r < 0 ? r : 1;
}

void selection_clear(struct selection *selection)
{
	strings_clear(&selection->runs);
	free(TAKE(selection->project));
}

int flags_choose(const char *name, const char *value, const char *const *choices, int count,
		 struct error *err)
{
	int index = value ? name_index(choices, count, value) : 0;
	char list[128] = "";

	if (index >= 0)
		return index;
	for (int i = 0; i < count; i++)
		snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s",
			 i == 0		  ? ""
			 : i == count - 1 ? " or "
					  : ", ",
			 choices[i]);
	return fail(err, EINVAL, "--%s takes %s, not '%s'", name, list, value);
}
