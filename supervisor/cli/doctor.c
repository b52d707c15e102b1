/* limen doctor */
#include <string.h>
#include <sys/utsname.h>

#include "supervisor/cli/commands.h"
#include "supervisor/cli/output.h"
#include "supervisor/doctor/check.h"

static const char usage[] =
	"usage: limen doctor\n"
	"\n"
	"Tries each feature that limen uses, in a throwaway home. For one that fails, prints\n"
	"what that costs and the narrowest fix. Changes nothing. Exits 1 if no sandbox can "
	"start.\n";

static bool try_and_print(const struct check *check)
{
	struct error cause = { 0 };
	bool works = check->run(&cause) == 0;

	printf("%-4s%-17s%s\n", works ? "ok" : "NO", check->name,
	       works ? check->gives : check->cost);
	for (char *line, *rest = cause.text; !works && (line = strsep(&rest, "\n"));)
		printf("      %s\n", line);
	return works;
}

static int examine(void)
{
	struct utsname system;

	if (uname(&system) == 0)
		printf("limen " LIMEN_VERSION " on Linux %s, %s\n\n", system.release,
		       system.machine);
	for (const struct check *check = essential_checks; check->name; check++)
		if (!try_and_print(check))
			return EXIT_FINDING;

	bool runs = try_and_print(&sandbox_check);

	for (const struct check *check = optional_checks; runs && check->name; check++)
		try_and_print(check);
	return runs ? 0 : EXIT_FINDING;
}

int command_doctor(char **argv, struct error *err)
{
	if (argv[1] && !argv[2] && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
		return output_print(usage, err);
	if (argv[1])
		return fail(
			err, EINVAL,
			"usage: limen doctor (to run a program of that name, put -- before it)");
	return output_finish_stdout(examine(), err);
}
