#include "supervisor/sandbox/terminal_restorer.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void keep(pid_t limen, const struct termios *ours, const struct termios *saved)
{
	struct termios now = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	/* Outside the session we outlive a kill of the job, and need not be in the foreground. */
	setsid();
	prctl(PR_SET_NAME, "limen-restorer");
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	while (getppid() == limen)
		sigwaitinfo(&all, NULL);

	/* A shell may have been quicker, and set the modes for its prompt. */
	if (tcgetattr(STDIN_FILENO, &now) == 0 && now.c_iflag == ours->c_iflag &&
	    now.c_oflag == ours->c_oflag && now.c_lflag == ours->c_lflag)
		tcsetattr(STDIN_FILENO, TCSANOW, saved);
	_exit(0);
}

pid_t restorer_start(int terminal, const struct termios *ours, const struct termios *saved)
{
	pid_t limen = getpid();
	pid_t restorer = fork();

	if (restorer != 0)
		return restorer;
	dup2(terminal, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	keep(limen, ours, saved);
}

void restorer_dismiss(pid_t restorer)
{
	if (restorer > 0 && kill(restorer, SIGKILL) == 0)
		waitpid(restorer, NULL, 0);
}
