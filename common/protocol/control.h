/* What the supervisor and limen-init say to each other, one message a datagram.
 *
 *   init                                  supervisor
 *   READY + namespace descriptors   ->    attaches sensors, checks the mounts
 *                                   <-    START + the job and the three streams
 *   LISTENER + its descriptor       ->
 *   STOPPED, WANTS_TERMINAL         <->   SIGNAL_*, FOREGROUND
 *   EXITED                          ->
 *
 * JOIN + a socket starts a further job, for `limen exec`. On that socket all goes as above from
 * START on, but EXITED is about the one command.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/protocol/descriptors.h"

#define CONTROL_FD 3
#define CONTROL_MAX_FDS 5

enum control_type {
	CONTROL_READY = 1,
	CONTROL_LISTENER,
	CONTROL_SETUP_FAILED, /* value is the errno, step says where */
	CONTROL_EXEC_FAILED,  /* value is the errno */
	CONTROL_STOPPED,
	CONTROL_WANTS_TERMINAL,
	CONTROL_EXITED, /* value is the exit status; nothing else is alive */

	CONTROL_START,
	CONTROL_SIGNAL_COMMAND, /* value is the signal */
	CONTROL_SIGNAL_GROUP,
	CONTROL_SIGNAL_ALL,
	CONTROL_FOREGROUND,
	CONTROL_JOIN,
};

enum ready_fd {
	READY_ROOT,
	READY_MOUNT_NAMESPACE,
	READY_PID_NAMESPACE,
	READY_NET_NAMESPACE,
	READY_MOUNTINFO,
	READY_FDS,
};

enum start_fd {
	START_JOB = 3, /* after stdin, stdout and stderr */
	START_FDS,
};

struct control_message {
	int32_t type;
	int32_t value;
	char step[56];
};

/* The job: this header, the filter's instructions, then the NUL-terminated folder to start in,
 * arguments and variables. It travels in a memfd, so that no value ever shows on a command line. */
struct job_header {
	uint32_t instructions, arguments, variables;
	int32_t terminal; /* the stream that becomes the controlling terminal, or -1 */
	int32_t umask;	  /* or -1 to inherit */
	uint32_t flags;
};

enum job_flag {
	JOB_LISTENER = 1 << 0,
	JOB_FOREGROUND = 1 << 1, /* else the command gets the terminal when it first uses it */
	JOB_SCOPE_SOCKETS = 1 << 2,
	JOB_DEFAULT_SIGNALS = 1 << 3, /* whatever the caller ignored or blocked */
	JOB_FIXED_LAYOUT = 1 << 4,    /* no random addresses */
	JOB_JOINS = 1 << 5,	      /* other processes are at work in the sandbox already */
};

/* Both return 0 or -errno; a closed peer is -EPIPE. Received descriptors are CLOEXEC, and the
 * slots of fds that none arrived for are -1. */
static inline int control_send(int socket, const struct control_message *message, const int *fds,
			       size_t count)
{
	return descriptors_send(socket, message, sizeof(*message), fds, count);
}

static inline int control_receive(int socket, struct control_message *message,
				  int fds[CONTROL_MAX_FDS])
{
	int r = descriptors_receive(socket, message, sizeof(*message), fds, CONTROL_MAX_FDS);

	message->step[sizeof(message->step) - 1] = '\0';
	return r;
}

static inline int control_tell(int socket, enum control_type type, int value)
{
	return control_send(socket, &(struct control_message){ .type = type, .value = value }, NULL,
			    0);
}
