#include "supervisor/cli/help.h"

/* Fits 80 columns and 24 lines, so it names only the options that most people need. */
static const char help[] =
	"usage: limen [OPTION...] [--] [COMMAND [ARG...]]\n"
	"Runs a command in a sandbox, and reports what it tried to touch. By default the\n"
	"project is writable, your home is hidden, and the rest is read-only.\n"
	"\n"
	"  --ro, --rw, --hide PATH   grant reading; grant writing; take away\n"
	"  --profile NAME            external (default), local, locked or strict\n"
	"  --net HOST[:PORT]         reach only these hosts; --network off for none\n"
	"  --env NAME[=VALUE]        pass or set a variable\n"
	"  -p NAME, --policy FILE    load a preset or module; load a file\n"
	"  --cwd overlay             hold writes to the project aside for review\n"
	"  --hermetic                repeatable: strict, offline, writes thrown away\n"
	"  --fail-on LEVEL           exit 123 on an alert, a notice, or any access\n"
	"  --dry-run                 show the plan, and run nothing\n"
	"\n"
	"  limen report | log | runs | diff | verify      read what runs did\n"
	"  limen why | init | allow | tighten             understand and write policy\n"
	"  limen modules                                  list agents, tools and extras\n"
	"  limen changes | apply | discard | replay       review or repeat a run\n"
	"  limen doctor                                   check this machine\n"
	"\n"
	"Each of these has --help. To run a program of the same name, put -- before it.\n"
	"Every option is in 'man limen' and 'man limen-policy'.\n";

int help_print(FILE *out)
{
	return fputs(help, out) < 0;
}
