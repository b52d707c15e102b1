#pragma once

#include "supervisor/call/decode.h"
#include "supervisor/net/net.h"
#include "supervisor/sense/abstract.h"

/* Records a socket call, and answers its trap if it has one. A Unix socket of the host is refused
 * here, since a read-only mount does not stop a connect. This gate is best effort: a second thread
 * can change the address after we have read it. Returns the gate's -errno, or 0. */
int socket_call_observe(const struct call_context *cx, struct net *net,
			struct abstract_sockets *abstract, const struct trap *trap);

/* Logs the refusal of a call whose address could not be read, or not followed to its end. */
void socket_call_log_unread(const struct plan *plan, struct audit *audit, program_id program);

/* Takes in the shim's word on an address (common/protocol/lane.h), which any program can imitate.
 */
void socket_call_take_news(struct audit *audit, program_id program,
			   const struct trapped_call *trapped);
