#include "supervisor/cli/help.h"

#include "supervisor/cli/output.h"

int help_print(const char *text, struct error *err)
{
	fputs(text, stdout);
	return output_finish_stdout(0, err);
}
