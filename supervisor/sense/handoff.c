#include "supervisor/sense/handoff.h"

#include <linux/seccomp.h>
#include <sys/ioctl.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

/* Short programs run one after another take two turns each, in ten calls or more. */
#define SAMPLE_CALLS 64
#define MOST_TURNS 16

/* An older kernel refuses, which costs only speed. */
static void set(struct handoff *handoff, int listener, bool on)
{
	if (on != handoff->on)
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
		      on ? SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP : 0UL);
	handoff->on = on;
}

void handoff_start(struct handoff *handoff, int listener)
{
	set(handoff, listener, true);
}

void handoff_note_call(struct handoff *handoff, int listener, pid_t thread)
{
	handoff->turns += thread != handoff->last;
	handoff->last = thread;
	if (++handoff->calls < SAMPLE_CALLS)
		return;
	set(handoff, listener, handoff->turns <= MOST_TURNS);
	handoff->calls = handoff->turns = 0;
}
