/* The sandbox's internet traffic: logged under `network on`, refused or relayed otherwise. */
#pragma once

#include <sys/socket.h>

#include "supervisor/call/trap.h"
#include "supervisor/record/audit.h"

struct net;

/* A call that names an AF_INET or AF_INET6 address. */
struct net_call {
	enum {
		NET_CALL_CONNECT,
		NET_CALL_SEND,
		NET_CALL_BIND,
	} kind;
	program_id program;
	int fd; /* the caller's number for its socket */
	struct sockaddr_storage address;
	/* NULL if the call has already run, and is only to be logged. */
	const struct trap *trap;
};

/* Sets up what the plan's mode needs in the network namespace namespace_fd, before the command
 * starts. Borrows base, plan and audit until net_stop(). */
MUST_CHECK int net_start(struct event_base *base, const struct plan *plan, struct audit *audit,
			 int namespace_fd, struct net **ret, struct error *err);

/* Logs the call and answers its trap, now or later. Borrows call for this call only. */
void net_handle(struct net *net, const struct net_call *call);

/* Adds a remark to err if connections failed for a reason that the command could not see. */
void net_remark(const struct net *net, struct error *err);

/* Adds what may explain a failure that was no refusal. A quiet run does without it. */
void net_advise(const struct net *net, struct error *advice);

/* Sends what the sandbox has left unsent, logs the open connections and frees net. */
void net_stop(struct net *net);
