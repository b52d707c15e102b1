/* Reads the job and starts its command. */
#include <errno.h>
#include <limits.h>
#include <linux/close_range.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/protocol/landlock.h"
#include "shim/init/init.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

static char **split_words(char **cursor, uint32_t count)
{
	char **words = calloc(count + 1, sizeof(char *));

	if (!words)
		setup_failed("read the job");
	for (uint32_t i = 0; i < count; i++) {
		words[i] = *cursor;
		*cursor += strlen(*cursor) + 1;
	}
	return words;
}

void job_load(int fd, struct job *job)
{
	char *cursor = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);

	if (cursor == MAP_FAILED)
		setup_failed("read the job");
	close(fd);
	memcpy(&job->header, cursor, sizeof(job->header));
	cursor += sizeof(job->header);
	job->filter.len = (unsigned short)job->header.instructions;
	job->filter.filter = (struct sock_filter *)cursor;
	cursor += job->filter.len * sizeof(struct sock_filter);
	job->folder = cursor;
	cursor += strlen(cursor) + 1;
	job->arguments = split_words(&cursor, job->header.arguments);
	job->variables = split_words(&cursor, job->header.variables);
}

/* Returns the listener, or 0 if the job has none. */
static int install_filter(const struct job *job)
{
	/* Before Linux 5.16 a filter also turned on a costly Spectre mitigation by default. */
	unsigned long flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;

	if (job->header.flags & JOB_LISTENER)
		flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

	long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &job->filter);

	if (result < 0 && errno == EINVAL) /* before Linux 5.19 */
		result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				 flags & ~SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &job->filter);
	if (result < 0)
		setup_failed("install the seccomp filter");
	return (int)result;
}

/* glibc's posix_spawn left its two private signals ignored, and its sigaction refuses them. */
static void reset_libc_signals(void)
{
	const uint64_t default_action[4] = { 0 };

	for (int number = 32; number <= 33; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
}

/* All but SIGHUP, which nohup ignores on purpose. */
static void reset_signals(void)
{
	sigset_t none;

	for (int number = SIGHUP + 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* execvp() gives up at a folder on PATH that is a dead mount or a loop of links. Shells go on. */
static void execute(char **arguments)
{
	const char *name = arguments[0];
	char path[PATH_MAX];

	execvp(name, arguments);
	if (errno == ENOENT || errno == EACCES || strchr(name, '/'))
		return;
	for (const char *at = getenv("PATH") ?: "", *end; *at; at = end + (*end == ':')) {
		end = strchrnul(at, ':');
		snprintf(path, sizeof(path), "%.*s/%s", (int)(end - at), at, name);
		if (access(path, X_OK) == 0) {
			execvp(path, arguments);
			return;
		}
		errno = ENOENT;
	}
}

static _Noreturn void become_command(const struct job *job, const sigset_t *mask, int report_fd)
{
	bool joins = job->header.flags & JOB_JOINS;

	if (setpgid(0, 0) < 0)
		setup_failed("start a process group");
	if ((job->header.flags & JOB_FOREGROUND) && tcsetpgrp(job->header.terminal, getpid()) < 0)
		setup_failed("take the terminal");
	if (job->header.umask >= 0)
		umask((mode_t)job->header.umask);
	if ((!joins && prctl(PR_SET_DUMPABLE, 1) < 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		setup_failed("give up privileges");
	if ((job->header.flags & JOB_SCOPE_SOCKETS) && landlock_scope_sockets() < 0)
		setup_failed("scope abstract sockets with Landlock");
	if ((job->header.flags & JOB_FIXED_LAYOUT) && personality(ADDR_NO_RANDOMIZE) < 0)
		setup_failed("turn off address randomisation for the seed");

	int listener = install_filter(job);

	/* Nothing runs until the supervisor has the listener. */
	if (write(report_fd, &listener, sizeof(listener)) < 0 || read(report_fd, &listener, 1) != 1)
		_exit(125);
	/* The others may attach to us only once we are under the filter and hold nothing of
	 * limen's. */
	if (joins && (syscall(SYS_close_range, CONTROL_FD, ~0U, CLOSE_RANGE_UNSHARE) < 0 ||
		      prctl(PR_SET_DUMPABLE, 1) < 0))
		_exit(125);
	reset_libc_signals();
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (job->header.flags & JOB_DEFAULT_SIGNALS)
		reset_signals();
	environ = job->variables;
	execute(job->arguments);

	struct control_message failure = { .type = CONTROL_EXEC_FAILED, .value = errno };

	if (joins)
		dprintf(STDERR_FILENO, "limen: cannot run %s in the sandbox: %m\n",
			job->arguments[0]);
	else if (write(CONTROL_FD, &failure, sizeof(failure)) < 0)
		_exit(125);
	_exit(failure.value == ENOENT || failure.value == ENOTDIR ? 127 : 126);
}

/* The filter traps sendmsg, so the process that installs it cannot send its own listener away.
 * It shares our descriptor table until it execs, and we send the listener for it. */
pid_t job_start(const struct job *job, const sigset_t *mask, int children)
{
	int report[2], listener;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) < 0)
		setup_failed("make a socket");

	pid_t command = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);

	if (command < 0)
		setup_failed("fork");
	if (command == 0)
		become_command(job, mask, report[1]);

	/* The child's end of the socket is in our table too, so its death would not end a read. */
	struct pollfd news[] = { { report[0], POLLIN, 0 },
				 { children, POLLIN, 0 },
				 { CONTROL_FD, POLLIN, 0 } };

	if (poll(news, 3, -1) < 0 || !news[0].revents) {
		errno = ESRCH;
		setup_failed("start the command");
	}
	if (read(report[0], &listener, sizeof(listener)) != sizeof(listener))
		setup_failed("receive the listener");
	errno = -control_send(CONTROL_FD, &(struct control_message){ .type = CONTROL_LISTENER },
			      &listener, listener ? 1 : 0);
	if (errno || (listener && close(listener) < 0) || write(report[0], "", 1) != 1)
		setup_failed("hand over the listener");
	return command;
}
