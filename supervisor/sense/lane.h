/* The reading end of the lane. See common/protocol/lane.h. */
#pragma once

#include <event2/event.h>

#include "supervisor/call/call.h"
#include "supervisor/record/audit.h"

struct lane;

/* program is the sender's claim, and may be any number. */
typedef void lane_sink(void *context, program_id program, const struct call *call);

MUST_CHECK int lane_open(struct event_base *base, lane_sink *sink, void *context, struct lane **ret,
			 struct error *err);

/* The ring, for a process to map. It cannot be resized. */
int lane_fd(const struct lane *lane);

/* Delivers what has been written so far. */
void lane_drain(struct lane *lane);

/* The same, and keeps looking for as long as there is more. */
void lane_wake(struct lane *lane);

/* Once no writer is left: delivers the rest, and returns how many events were never finished. */
uint64_t lane_finish(struct lane *lane);

/* Tells every shim that the names it remembers for directories may be wrong. */
void lane_outdate_bases(struct lane *lane);

/* Sends a program's calls back to the filter. */
void lane_ban(struct lane *lane, program_id program);

/* The same for every program, until it is called with false. */
void lane_pause(struct lane *lane, bool paused);

void lane_free(struct lane *lane);
