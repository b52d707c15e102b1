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

/* Only a device refuses even a nested sandbox's root, and git stages none. Watchers of a mask hear
 * of each write to the device, so it is the one that takes none. */
#define MASK_DEVICE "/dev/full"

struct bwrap_setup {
	const struct plan *plan;
	char *helpers;
	sigset_t signal_mask;		     /* for the command */
	int control_fd;			     /* becomes CONTROL_FD */
	int message_fd;			     /* becomes stderr */
	const struct overlay_ns *overlay_ns; /* where to start it, or NULL */
	char *input;			     /* see input_find() */
	bool whole;			     /* else it makes only the frame; see fill.h */
};

MUST_CHECK int bwrap_spawn(const struct bwrap_setup *setup, pid_t *ret, struct error *err);

/* Whether bwrap would make the same frame for both. */
bool bwrap_same(const struct bwrap_setup *one, const struct bwrap_setup *other);

/* Says why bwrap did not start, and what to do. Returns -error. */
MUST_CHECK int bwrap_spawn_failed(int error, struct error *err);
