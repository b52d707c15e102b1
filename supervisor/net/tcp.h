/* TCP connections from the sandbox, when the network is off or filtered. */
#pragma once

#include "supervisor/net/state.h"

NEVER_NULL struct tcp *tcp_new(struct net *net);
void tcp_free(struct tcp *tcp);

/* Answers the call's trap, now or later. Takes fd, the caller's unconnected socket. */
void tcp_handle(struct tcp *tcp, const struct net_call *call, int fd);
