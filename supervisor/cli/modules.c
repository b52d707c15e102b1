/* limen modules */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/language/module.h"
#include "policy/language/operand.h"
#include "policy/language/parse.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/flags.h"
#include "supervisor/cli/output.h"

enum group {
	GROUP_AGENTS,
	GROUP_AUTOMATIC,
	GROUP_OPTIONAL,
	GROUP_COUNT,
};

static const char *const headings[GROUP_COUNT] = {
	"Agents, chosen by the command's name",
	"Automatic where they apply; --drop NAME removes one",
	"Off until you ask, with --use NAME",
};

static enum group group_of(const char *name)
{
	if (strstr(shipped_text("modules", name), "\nagent "))
		return GROUP_AGENTS;
	SHIPPED_EACH(row, 2, "", "automatic")
		if (strcmp(row[0], name) == 0)
			return GROUP_AUTOMATIC;
	return GROUP_OPTIONAL;
}

/* A module's first comment says what it exposes. */
static void print_summary(const char *name, const char *text)
{
	const char *start = text[0] == '#' ? text + strspn(text, "# \t") : "";
	AUTO_FREE char *line = xstrndup(start, strcspn(start, "\r\n"));
	AUTO_FREE char *safe = text_escape(line);

	printf("  %-18s %s\n", name, safe);
}

static int list_own(const char *folder, struct error *err)
{
	AUTO(strings_clear) struct strings names = { 0 };
	AUTO_FREE char *safe = text_escape(folder);
	int r = 0;

	modules_list_folder(folder, &names);
	printf("Your own, in %s%s\n", safe, names.count ? ":" : ": none yet");
	strings_sort(&names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *path = path_join(folder, *name);
		AUTO_FREE char *text = NULL;
		int read = parse_read_file(path, path, false, &text, err);

		print_summary(*name, text ?: "");
		r = read == -ENOENT ? r : read ?: r;
	}
	return r;
}

static int list(const char *folder, struct error *err)
{
	AUTO(strings_clear) struct strings names = { 0 };

	shipped_names("modules", &names);
	for (enum group group = 0; group < GROUP_COUNT; group++) {
		printf("%s:\n", headings[group]);
		VEC_EACH(name, &names)
			if (group_of(*name) == group)
				print_summary(*name, shipped_text("modules", *name));
		putchar('\n');
	}

	int r = list_own(folder, err);

	puts("\n'limen modules NAME' shows a module's rules.");
	return r;
}

static int show(const char *folder, const char *name, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_FREE char *text = NULL;
	int r = operand_is_name(name) ? parse_read_file(path, path, false, &text, err) : -ENOENT;

	if (r == -ENOENT && !shipped_text("modules", name))
		return fail(err, ENOENT, "unknown module '%s'; 'limen modules' lists them", name);
	if (r == -ENOENT)
		text = xstrdup(shipped_text("modules", name));
	else if (r < 0)
		return r;

	char *rest = text;

	for (const char *line; (line = parse_next_line(&rest)) && (line[0] || rest);) {
		AUTO_FREE char *safe = text_escape(line);

		puts(safe);
	}
	return 0;
}

int command_modules(char **argv, struct error *err)
{
	static const struct usage usage = {
		.synopsis = "modules [MODULE]",
		.about = "Lists the modules and what each exposes, or shows the rules of one.",
		.max_runs = 1,
	};
	AUTO(selection_clear) struct selection selection = { 0 };
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *folder = dirs_path(DIR_CONFIG, home ?: "/", "modules");
	int r = flags_parse(&usage, argv, &selection, err);

	if (r <= 0)
		return r;
	r = selection.runs.count ? show(folder, selection.runs.items[0], err) : list(folder, err);
	return r < 0 ? r : output_finish_stdout(0, err);
}
