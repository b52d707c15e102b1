/* From Linux 6.6 the kernel can switch between a trapped caller and us on one CPU, which halves
 * the cost of a call. But it would also gather parallel jobs on that CPU and leave the others idle,
 * so it is on only while the calls come from one thread at a time. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed. */
struct handoff {
	bool on;
	pid_t last;
	unsigned calls, turns; /* in this sample; a turn is a call from another thread */
};

void handoff_start(struct handoff *handoff, int listener);
void handoff_note_call(struct handoff *handoff, int listener, pid_t thread);
