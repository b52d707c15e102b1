#include "supervisor/doctor/capture.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/program.h"
#include "common/base/text.h"

int capture_run(const char *const *argv, char *const *variables, struct capture *ret)
{
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	int fds[] = { -1, output, output }, status;
	pid_t child;

	if (output < 0)
		return -errno;

	int r = program_start(argv, variables, fds, ARRAY_SIZE(fds), NULL, &child);

	if (r < 0)
		return r;
	if (waitpid(child, &status, 0) < 0)
		return -errno;
	*ret = (struct capture){ .status = WIFEXITED(status) ? WEXITSTATUS(status)
							     : 128 + WTERMSIG(status) };
	return pread(output, ret->text, sizeof(ret->text) - 1, 0) < 0 ? -errno : 0;
}

int capture_quote(struct capture *capture, struct error *err)
{
	static const char prefix[] = "limen: ";

	if (!capture->text[0])
		error_add(err, 0, "the trial ended with status %d and said nothing",
			  capture->status);
	for (char *rest, *line = strtok_r(capture->text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		error_add(err, 0, "%s",
			  line + (text_starts_with(line, prefix) ? strlen(prefix) : 0));
	return -ECHILD;
}
