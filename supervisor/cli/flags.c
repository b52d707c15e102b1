#include "supervisor/cli/flags.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/project.h"
#include "supervisor/cli/output.h"

static void print_help(const struct usage *usage, const struct flag_reader *reader)
{
	printf("usage: limen %s\n\n%s\n\n", usage->synopsis, usage->about);
	VEC_EACH(flag, &reader->flags) {
		AUTO_FREE char *letter =
			flag->letter ? xasprintf("-%c,", flag->letter) : xstrdup("");
		AUTO_FREE char *form =
			xasprintf("--%s %s", flag->name, flag->operand ? flag->operand : "");

		printf("  %-4s%-19s%s\n", letter, form, flag->help);
	}
	if (usage->running)
		puts("\nRUN is an id or the start of one. It is needed only if this project has "
		     "several runs.");
	else if (strstr(usage->synopsis, "RUN"))
		puts("\nRUN is an id, a unique prefix of one, a record file, or `last`: the newest "
		     "run of this\nproject, else the newest of all.");
}

static int read_words(struct flag_reader *reader, struct strings *runs, struct error *err)
{
	const char *value;

	while (*reader->words && strcmp(*reader->words, "--") != 0) {
		if (!flag_is_next(reader))
			strings_add(runs, *reader->words++);
		else if (flag_read(reader, &value, err) < 0)
			return -EINVAL;
	}
	while (*reader->words && *++reader->words)
		strings_add(runs, *reader->words);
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

int flags_parse(const struct usage *usage, char **argv, struct selection *selection,
		struct error *err)
{
	const char *workdir = NULL, *help = NULL;
	const struct flag common[] = {
		{ "workdir", 0, "DIR", &workdir,
		  "the project, if not the one around this directory" },
		{ "help", 'h', NULL, &help, "show this" },
		{ 0 },
	};
	AUTO_FREE char *advice = xasprintf("usage: limen %s", usage->synopsis);
	AUTO(flag_reader_clear)
	struct flag_reader reader = { .words = argv + 1, .advice = advice, .lenient = true };

	flag_reader_add(&reader, usage->flags);
	flag_reader_add(&reader, common);

	int r = read_words(&reader, &selection->runs, err);

	if (r < 0)
		return r;
	if (help) {
		print_help(usage, &reader);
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

bool flags_is_run_id(const char *word)
{
	return strcmp(word, "last") == 0 ||
	       (strspn(word, "0123456789") >= 4 && !word[strspn(word, "0123456789abcdef-")]);
}

char *selection_named_run(const struct selection *selection)
{
	const char *word = selection_run(selection) ?: "";
	AUTO(record_free_slot) struct record *record = NULL;
	struct error ignored = { 0 };
	struct stat status;

	if (flags_is_run_id(word))
		return xstrdup(word);
	if (stat(word, &status) == 0 && S_ISREG(status.st_mode) &&
	    record_load(word, RECORD_HEADER, &record, &ignored) == 0 && isdigit(record->id[0]))
		return xstrdup(record->id);
	return NULL;
}

/* By its text alone, since it may not exist yet, and a link is meant for itself. */
char *selection_path(const char *project, const char *word)
{
	AUTO_FREE char *cwd = getcwd(NULL, 0);
	AUTO_FREE char *whole = path_join(cwd && path_within(cwd, project) ? cwd : project, word);

	return path_simplify(whole);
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
