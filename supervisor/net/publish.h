/* `publish`: ports on the host's loopback that lead to the same ports inside. */
#pragma once

#include "supervisor/net/state.h"

/* Stores net->publisher even after a failure. */
MUST_CHECK int publisher_start(struct net *net, struct error *err);

/* Does nothing if the port is open already. A failure leaves it closed. */
MUST_CHECK int publisher_open(struct publisher *publisher, uint16_t port, struct error *err);
void publisher_close(struct publisher *publisher, uint16_t port);

void publisher_free(struct publisher *publisher);
