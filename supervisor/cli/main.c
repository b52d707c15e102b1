/* Picks the subcommand, and is the one place that prints an error and exits. */
#include <string.h>

#include "policy/base/alloc.h"
#include "supervisor/cli/commands.h"

struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv, struct error *err);
};

static const struct subcommand subcommands[] = {
	{ "report", command_report }, { "runs", command_runs },	    { "log", command_log },
	{ "diff", command_diff },     { "verify", command_verify }, { NULL, NULL },
};

static void print_error(struct error *err)
{
	char *rest = err->text;

	for (const char *line; (line = strsep(&rest, "\n"));)
		fprintf(stderr, "limen: %s\n", line);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	for (const struct subcommand *row = subcommands; argc > 1 && row->name; row++) {
		if (strcmp(row->name, argv[1]) != 0)
			continue;

		int status = row->run(argc - 1, argv + 1, &err);

		if (status >= 0)
			return status;
		print_error(&err);
		return EXIT_ERROR;
	}
	return EXIT_REFUSED;
}
