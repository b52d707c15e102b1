/* A running limen-proxy. See common/protocol/proxy.h. */
#pragma once

#include <sys/socket.h>

#include "common/base/error.h"
#include "common/protocol/proxy.h"

/* Zeroed while there is none. */
struct proxy_process {
	pid_t pid;
	int control;
};

/* Borrows setup, which may be -1. */
MUST_CHECK int proxy_process_start(struct proxy_process *process, const char *role, int setup,
				   struct error *err);

/* Kills it, if there is one. */
void proxy_process_stop(struct proxy_process *process);
