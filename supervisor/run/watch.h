/* The life of a started command: its signals, job control, time limit and end. */
#pragma once

#include "supervisor/sandbox/feature.h"

/* Blocks the signals that we pass on, and stores the mask that the command should start with. */
void watch_block_signals(sigset_t *original);

struct watch_end {
	int status;
	bool orderly; /* limen-init saw the end, so nothing can have happened after it */
};

/* Runs the event loop until the command has ended. err gets a remark if that needs one. */
struct watch_end watch_command(const struct run_context *run, struct error *err);
