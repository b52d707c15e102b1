/* Connections to hosts with a `secret` or `http` rule. limen-proxy gets both sockets, and reports
 * each request. Without it they are refused. */
#pragma once

#include "supervisor/net/proxy_process.h"
#include "supervisor/net/socket_pair.h"

/* Makes net->opened. Borrows process until net_stop(), and plan for this call. */
void opened_start(struct net *net, struct proxy_process *process, const struct proxy_plan *plan);

/* Takes pair. opener is the rule that brought it here. */
void opened_add(struct opened *opened, struct socket_pair *pair, const struct web_rule *opener);

/* These accept NULL. The first is like relays_cut(). */
void opened_cut(struct opened *opened, bool (*test)(void *context, const char *target),
		void *context);

/* Waits a few seconds at most for what the sandbox has written to be sent, and logs the rest. */
void opened_free(struct opened *opened);
