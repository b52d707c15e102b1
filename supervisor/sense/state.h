/* What sense.c and notify.c share. */
#pragma once

#include <linux/seccomp.h>

#include "supervisor/call/syscalls.h"
#include "supervisor/sense/abstract.h"
#include "supervisor/sense/agent_settings.h"
#include "supervisor/sense/effect.h"
#include "supervisor/sense/examine.h"
#include "supervisor/sense/handoff.h"
#include "supervisor/sense/lane.h"
#include "supervisor/sense/programs.h"
#include "supervisor/sense/repositories.h"
#include "supervisor/sense/sense.h"

#define KNOWN_NUMBERS 512
#define KILLED_WHILE_REPORTING "calls whose process was killed as it reported them"

struct held_call {
	struct trapped_call call;
	bool intercepted;
};

/* The command has one, and so has each that `limen exec` starts. */
struct listener {
	struct sense *sense;
	struct event *readable, *next_turn;
	struct seccomp_notif received; /* still to be served, while next_turn is pending */
	bool owned;		       /* else its descriptor is the sandbox's */
	struct handoff handoff;
	struct listener *prev, *next;
};

struct sense {
	struct run_context *run;
	sense_intercept *intercept;
	struct tracer_sink sink;
	struct files *files;
	struct views *views;
	struct programs *programs;
	struct repositories *repositories;
	struct agent_settings *agent_settings;
	struct effect_watch *effect; /* NULL if there is no sensor, or nothing can be trapped */
	struct changing_call changing;
	struct node *own_scratch;
	struct abstract_sockets abstract;

	struct lane *lane;
	VEC(uint32_t) lane_namespaces; /* by program: where it was when it joined */

	struct listener *listeners;
	VEC(struct held_call) held; /* until the worker is idle; oldest first */
	struct syscall_meaning meanings[2]
				       [KNOWN_NUMBERS]; /* by width and number, as we meet them */
};

/* Where every sensor's calls end up. trap is set if the caller is stopped, and is answered if
 * `answers` says so. Returns as socket_call_observe() does. */
int sense_observe(struct sense *sense, const struct call *call, program_id program,
		  uint32_t namespace, const struct trap *trap, bool answers);

void sense_drop_listener(struct listener *listener);

/* The worker's `turned`. */
void sense_worker_turned(void *sense, bool busy);
