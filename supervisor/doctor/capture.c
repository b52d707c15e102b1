#include "supervisor/doctor/capture.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/program.h"
#include "common/base/text.h"

int capture_run(const char *const *argv, char *const *variables, struct capture *ret)
{
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	AUTO_FREE char *program = argv[0][0] == '/' ? xstrdup(argv[0]) : program_find(argv[0]);
	posix_spawn_file_actions_t actions;
	pid_t child;
	int status;

	if (!program)
		return -ENOENT;
	if (output < 0)
		return -errno;
	posix_spawn_file_actions_init(&actions);

	int r = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	r = r ?: posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	r = r ?: posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	r = r ?: posix_spawn(&child, program, &actions, NULL, (char **)argv, variables);
	posix_spawn_file_actions_destroy(&actions);
	if (r)
		return -r;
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
