#pragma once

#include <linux/filter.h>
#include <signal.h>
#include <sys/types.h>

#include "common/protocol/control.h"

struct job {
	struct job_header header;
	struct sock_fprog filter;
	const char *folder;
	char **arguments;
	char **variables;
};

/* Tells the supervisor which step failed with errno, and ends this process. */
_Noreturn void setup_failed(const char *step);

/* Maps the job for the rest of this process's life. */
void job_load(int fd, struct job *job);

/* Starts the command under the filter, with this signal mask, and hands over the listener.
 * children turns readable when a child has died. */
pid_t job_start(const struct job *job, const sigset_t *mask, int children);

/* What this program does under the name of an opener. Returns its exit status. */
int open_in_browser(char **arguments);
