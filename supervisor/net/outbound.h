/* The outside half of a connection that the rules allow so far: resolves the name, judges and
 * logs what that leads to, and connects, through the host's proxy if it has one. */
#pragma once

#include "supervisor/net/dial.h"
#include "supervisor/net/state.h"

struct outbound;

/* Borrows to until done is called, which is from the loop and never from here. A denial arrives
 * as -EACCES. */
NEVER_NULL struct outbound *outbound_start(struct net *net, const struct destination *to,
					   program_id program, dial_done *done, void *context);
void outbound_cancel(struct outbound *outbound);
