/* Turns a plan into a running bubblewrap, whose command is limen-init. */
#pragma once

#include <signal.h>

#include "policy/plan/plan.h"
#include "supervisor/sandbox/overlay_ns.h"

/* Where limen's helpers appear inside. */
#define INSIDE_HELPERS INSIDE_DIR "/lib"

/* The loader expands $PLATFORM, which lets a 32-bit program find a library that it can load. */
#define INSIDE_SHIM INSIDE_DIR "/$PLATFORM/limen-shim.so"
#define INSIDE_REPEAT INSIDE_DIR "/$PLATFORM/limen-repeat.so"

struct bwrap_setup {
	const struct plan *plan;
	const char *helpers;
	const sigset_t *signal_mask;	     /* for the command */
	int control_fd;			     /* becomes CONTROL_FD */
	int message_fd;			     /* becomes stderr */
	const struct overlay_ns *overlay_ns; /* where to start it, or NULL */
	const char *input;		     /* see input_find() */
};

MUST_CHECK int bwrap_spawn(const struct bwrap_setup *setup, pid_t *ret, struct error *err);

/* Says why bwrap did not start, and what to do. Returns -error. */
MUST_CHECK int bwrap_spawn_failed(int error, struct error *err);
