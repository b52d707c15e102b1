#include "supervisor/cli/help.h"

static const char help[] =
	"usage: limen [OPTION...] [--] [COMMAND [ARG...]]\n"
	"Runs a command in a sandbox, and reports what it tried to touch.\n"
	"\n"
	"  --ro PATH, --rw PATH, --hide PATH   grant reading, grant writing, take away\n"
	"  --profile NAME       external (default), local, locked or strict\n"
	"  --network on|off     or allow hosts by name: --net HOST[:PORT]\n"
	"  --env NAME[=VALUE]   pass a variable\n"
	"  -p, --preset NAME    load a preset or module; --policy FILE loads a file\n"
	"  --hermetic           reproducible: strict, offline, writes thrown away\n"
	"  --dry-run            show the plan and run nothing\n"
	"  --fail-on LEVEL      exit 123 on an alert, a notice, or any access\n"
	"\n"
	"  limen report | log | runs | diff | verify    read what runs did\n"
	"  limen why | tighten | allow | init           understand and write policy\n"
	"\n"
	"Each subcommand has --help. The manual is in limen(1) and limen-policy(5).\n";

int help_print(FILE *out)
{
	return fputs(help, out) < 0;
}
