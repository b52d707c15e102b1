/* Picks the subcommand, and is the one place that prints an error and exits. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "common/base/alloc.h"
#include "policy/host/dirs.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/complete.h"
#include "supervisor/cli/options.h"

struct subcommand {
	const char *name;
	int (*run)(char **argv, struct error *err);
	bool writes_state;
};

static const struct subcommand subcommands[] = {
	{ "report", command_report, false },   { "runs", command_runs, false },
	{ "log", command_log, false },	       { "diff", command_diff, false },
	{ "verify", command_verify, false },   { "baseline", command_baseline, false },
	{ "tighten", command_tighten, false }, { "why", command_why, false },
	{ "allow", command_allow, true },      { "init", command_init, true },
	{ "doctor", command_doctor, false },   { "modules", command_modules, false },
	{ "changes", command_changes, false }, { "apply", command_apply, true },
	{ "discard", command_discard, true },  { "undo", command_undo, true },
	{ "replay", command_replay, true },    { "import-agent", command_import_agent, true },
	{ "grant", command_grant, true },      { "attach", command_attach, true },
	{ "exec", command_exec, false },
};

/* A closed stream's number would go to the next file we open, and so into the sandbox. */
static void fill_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_slot(&fd);
}

static int conclude(int status, int on_error, struct error *err)
{
	char *rest = err->text;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (line[0])
			fprintf(stderr, "limen: %s\n", line);
	return status < 0 ? on_error : status;
}

static int complete(int argc, char **argv)
{
	AUTO(strings_clear) struct strings names = { 0 };

	ARRAY_EACH(row, subcommands)
		strings_add(&names, row->name);
	complete_print(argc, argv, &names);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int word = argc ? options_first_word(argv) : 0;

	fill_closed_streams();
	/* If the caller ignores it, children would vanish before we could wait for them. */
	signal(SIGCHLD, SIG_DFL);
	if (argc > 2 && strcmp(argv[1], "--complete") == 0)
		return complete(argc - 1, argv + 1);
	ARRAY_EACH(row, subcommands) {
		if (!word || strcmp(row->name, argv[word]) != 0)
			continue;
		memmove(argv + word, argv + word + 1, (size_t)(argc - word) * sizeof(*argv));

		int r = row->writes_state ? dirs_require_own(&err) : 0;

		return conclude(r ?: row->run(argv, &err), EXIT_ERROR, &err);
	}
	return conclude(command_run(argv, &err), EXIT_REFUSED, &err);
}
