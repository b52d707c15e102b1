/* `publish`: ports on the host's loopback that lead to the same ports inside. */
#pragma once

#include "supervisor/net/state.h"

/* Stores net->publisher even after a failure. */
MUST_CHECK int publisher_start(struct net *net, struct error *err);
void publisher_free(struct publisher *publisher);
