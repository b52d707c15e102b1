/* TCP connections from the sandbox, when the network is off or filtered. */
#pragma once

#include "supervisor/net/state.h"

NEVER_NULL struct tcp *tcp_new(struct net *net);
void tcp_free(struct tcp *tcp);

/* Answers the call's trap, now or later. Takes fd, the caller's unconnected socket. */
void tcp_handle(struct tcp *tcp, const struct net_call *call, int fd);

/* As net_answer(); NULL stands for every target. */
void tcp_answer(struct tcp *tcp, const char *target, const struct net_policy *once);

/* After a change of policy: dials for those that wait and are allowed now, and gives up on those
 * that no longer are. */
void tcp_reconsider(struct tcp *tcp);
