/* limen-init, the sandbox's PID 1. It starts the command, passes signals on and reaps. When it
 * exits, the kernel ends everything inside. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/init/init.h"

struct command {
	pid_t pid;
	int terminal;
	bool has_terminal;
};

void setup_failed(const char *step)
{
	struct control_message message = { .type = CONTROL_SETUP_FAILED, .value = errno };

	strncpy(message.step, step, sizeof(message.step) - 1);
	_exit(write(CONTROL_FD, &message, sizeof(message)) < 0 ? 1 : 125);
}

static void announce_ready(void)
{
	static const char *const paths[READY_FDS] = {
		[READY_ROOT] = "/",
		[READY_MOUNT_NAMESPACE] = "/proc/self/ns/mnt",
		[READY_PID_NAMESPACE] = "/proc/self/ns/pid",
		[READY_NET_NAMESPACE] = "/proc/self/ns/net",
		[READY_MOUNTINFO] = "/proc/self/mountinfo",
	};
	int fds[READY_FDS];

	for (int i = 0; i < READY_FDS; i++) {
		fds[i] = open(paths[i], O_CLOEXEC | (i == READY_ROOT ? O_PATH : O_RDONLY));
		if (fds[i] < 0)
			setup_failed("open the sandbox's namespaces");
	}
	errno = -control_send(CONTROL_FD, &(struct control_message){ .type = CONTROL_READY }, fds,
			      READY_FDS);
	if (errno)
		setup_failed("hand over the namespaces");
	for (int i = 0; i < READY_FDS; i++)
		close(fds[i]);
}

static void await_job(struct job *job)
{
	struct control_message message;
	int fds[CONTROL_MAX_FDS];

	errno = -control_receive(CONTROL_FD, &message, fds);
	if (errno)
		setup_failed("receive the job");
	for (int stream = 0; stream < START_JOB; stream++)
		if (dup2(fds[stream], stream) < 0 || close(fds[stream]) < 0)
			setup_failed("set up the standard streams");
	job_load(fds[START_JOB], job);
}

static _Noreturn void run_job(void);

/* A copy of us looks after a further job, as we do after the first. */
static void join(int control)
{
	if (fork() == 0) {
		if (dup3(control, CONTROL_FD, O_CLOEXEC) < 0)
			_exit(125);
		closefrom(CONTROL_FD + 1);
		run_job();
	}
	close(control);
}

static void obey(struct command *command)
{
	struct control_message message;
	int fds[CONTROL_MAX_FDS];

	if (control_receive(CONTROL_FD, &message, fds) < 0) {
		kill(-command->pid, SIGHUP);
		kill(-command->pid, SIGCONT);
		_exit(125);
	}
	if (message.type == CONTROL_JOIN) {
		join(fds[0]);
	} else if (message.type == CONTROL_SIGNAL_COMMAND) {
		kill(command->pid, message.value);
	} else if (message.type == CONTROL_SIGNAL_GROUP) {
		kill(-getpgid(command->pid), message.value);
	} else if (message.type == CONTROL_SIGNAL_ALL) {
		kill(-1, message.value);
	} else if (message.type == CONTROL_FOREGROUND) {
		command->has_terminal = true;
		tcsetpgrp(command->terminal, getpgid(command->pid));
		kill(-getpgid(command->pid), SIGCONT);
	}
}

/* The supervisor closes the record on EXITED, so nothing may be left to add to it. */
static _Noreturn void finish(int wait_status)
{
	int status =
		WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);

	if (getpid() == 1) {
		kill(-1, SIGKILL);
		while (waitpid(-1, NULL, __WALL) > 0)
			continue;
	}
	control_tell(CONTROL_FD, CONTROL_EXITED, status);
	_exit(status);
}

static void reap(const struct command *command)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
		if (pid != command->pid)
			continue;
		if (!WIFSTOPPED(status))
			finish(status);

		bool wants_terminal = command->terminal >= 0 && !command->has_terminal &&
				      (WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU);

		control_tell(CONTROL_FD, wants_terminal ? CONTROL_WANTS_TERMINAL : CONTROL_STOPPED,
			     WSTOPSIG(status));
	}
}

static _Noreturn void serve(struct command *command, int children)
{
	struct pollfd sources[] = { { CONTROL_FD, POLLIN, 0 }, { children, POLLIN, 0 } };
	struct signalfd_siginfo ignored;

	for (;;) {
		if (TEMP_FAILURE_RETRY(poll(sources, 2, -1)) < 0)
			_exit(125);
		if (sources[0].revents)
			obey(command);
		if (sources[1].revents && read(children, &ignored, sizeof(ignored)) > 0)
			reap(command);
	}
}

static void run_job(void)
{
	sigset_t blocked, inherited;
	struct job job;

	/* We run outside the filter, so nothing inside may attach to us or take our descriptors. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || setsid() < 0)
		setup_failed("start a session");
	await_job(&job);
	if (chdir(job.folder) < 0)
		setup_failed("enter the folder to start in");
	if (job.header.terminal >= 0 && ioctl(job.header.terminal, TIOCSCTTY, 0) < 0)
		setup_failed("take the terminal");

	/* With SIGTTOU blocked, a background process may choose the foreground group. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGTTOU);
	sigprocmask(SIG_BLOCK, &blocked, &inherited);

	int children = signalfd(-1, &blocked, SFD_CLOEXEC);

	if (children < 0)
		setup_failed("watch for children");

	struct command command = { .pid = job_start(&job, &inherited, children),
				   .terminal = job.header.terminal,
				   .has_terminal = job.header.flags & JOB_FOREGROUND };

	serve(&command, children);
}

int main(int argc, char **argv)
{
	if (argc > 0 && strcmp(basename(argv[0]), "limen-init") != 0)
		return open_in_browser(argv);
	if (getpid() != 1 || fcntl(CONTROL_FD, F_SETFD, FD_CLOEXEC) < 0) {
		static const char usage[] = "limen-init is started by limen\n";

		return write(STDERR_FILENO, usage, sizeof(usage) - 1) < 0 ? 1 : 2;
	}
	announce_ready();
	run_job();
}
