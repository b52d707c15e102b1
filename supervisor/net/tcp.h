/* TCP connections from the sandbox, when the network is off or filtered. */
#pragma once

#include "supervisor/net/state.h"

NEVER_NULL struct gate *gate_new(struct net *net);
void gate_free(struct gate *gate);

/* Answers the call's trap, now or later. Takes fd, the caller's unconnected socket. */
void gate_handle(struct gate *gate, const struct net_call *call, int fd);
