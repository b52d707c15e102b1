/* A thread that is held in connect(), and its socket. Each way of letting it go answers the trap
 * and closes our copy of the socket. */
#pragma once

#include "supervisor/net/endpoint.h"
#include "supervisor/net/net.h"

struct caller {
	struct trap trap;
	int fd; /* -1 once it has been let go */
	int family;
	bool sending; /* in a TCP Fast Open send, which connects first */
};

/* Takes fd. */
struct caller caller_hold(const struct net_call *call, int fd);

static inline bool caller_is_held(const struct caller *caller)
{
	return caller->fd >= 0;
}

/* False once a real connect() would have returned without an outcome. */
bool caller_can_wait(const struct caller *caller, unsigned waited_ms);

/* If again is the same call, restarted after a signal, it takes the place of held. */
bool caller_resume(struct caller *held, struct caller *again);

/* Lets the call run as it was made. */
void caller_pass(struct caller *caller);

/* Does nothing if it is no longer held. */
void caller_refuse(struct caller *caller, int failure);

/* Connects the socket to relay and stores its own address. After -errno it is still held. */
int caller_redirect(struct caller *caller, const struct endpoint *relay, struct endpoint *source);
