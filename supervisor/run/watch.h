/* The life of a started command: its signals, job control, time limit and end. */
#pragma once

#include <signal.h>

#include "supervisor/sandbox/terminal.h"

/* Blocks the signals that we pass on, and stores the mask that the command should start with. */
void watch_block_signals(sigset_t *original);

struct watched {
	struct event_base *base;
	int control;		   /* see common/protocol/control.h */
	struct terminal *terminal; /* or NULL */
	const char *name;	   /* of the command */
	int64_t timeout_ms;	   /* 0 or less for none */
	const char *if_lost;	   /* the remark if the other end of control goes away */
};

struct watch_end {
	int status;
	bool orderly; /* limen-init saw the end, so nothing can have happened after it */
};

/* Runs the event loop until the command has ended. err gets a remark if that needs one. */
struct watch_end watch_command(const struct watched *job, struct error *err);
