/* An allowed connection whose two sockets exist, while it is not a plain relay. */
#pragma once

#include "supervisor/net/state.h"

/* It counts among net->opening until socket_pair_clear(). */
struct socket_pair {
	struct net *net;
	int inside, outside;
	char host[NET_NAME_SIZE], target[NET_TARGET_SIZE], address[NET_TARGET_SIZE];
	uint16_t port;
	program_id program;
};

/* Takes both sockets, and sends them on to limen-proxy or, once their TLS name is known, a relay.
 */
void socket_pair_carry(struct net *net, int inside, int outside, const struct destination *to,
		       const struct traffic *label);

/* Resets the sockets that it still has. */
void socket_pair_clear(struct socket_pair *pair);

/* Borrows from pair. */
struct traffic socket_pair_label(const struct socket_pair *pair);
