/* A granted socket is a mount of one file. When its server restarts and makes a new one, the
 * sandbox is left with the old, so limen connects the caller's socket for it. */
#pragma once

#include "policy/plan/plan.h"
#include "supervisor/call/trap.h"

/* For a stopped connect() of the caller's socket fd to the resolved path, where the sandbox has
 * this file. Returns whether it has answered the call. */
bool reconnect_if_replaced(const struct plan *plan, const struct trap *trap, int fd,
			   const char *path, dev_t device, ino_t inode);
