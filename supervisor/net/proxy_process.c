#include "supervisor/net/proxy_process.h"

#include <sys/wait.h>

#include "common/base/path.h"
#include "common/base/program.h"
#include "supervisor/sandbox/helpers.h"

int proxy_process_start(struct proxy_process *process, const char *role, int setup,
			struct error *err)
{
	AUTO_FREE char *helpers = NULL;
	int pair[2], r = helpers_locate(&helpers, err);
	pid_t pid;

	if (r < 0)
		return r;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno(err, errno, "cannot make a socket for " PROXY_PROGRAM);

	AUTO_FREE char *path = path_join(helpers, PROXY_PROGRAM);
	AUTO_CLOSE int ours = pair[0], theirs = pair[1];
	const int fds[] = { [PROXY_CONTROL_FD] = theirs, [PROXY_SETUP_FD] = setup, STDERR_FILENO };

	r = program_start((const char *[]){ path, role, NULL }, NULL, fds, ARRAY_SIZE(fds), NULL,
			  &pid);
	if (r < 0)
		return fail_errno(err, -r, "install limen anew: cannot start %s", path);
	*process = (struct proxy_process){ pid, take_fd(&ours) };
	return 0;
}

void proxy_process_stop(struct proxy_process *process)
{
	if (!process->pid)
		return;
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	close(process->control);
	*process = (struct proxy_process){ 0 };
}
