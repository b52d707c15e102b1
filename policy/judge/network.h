/* The judge of network accesses. Pure: no lookup, no socket. */
#pragma once

#include "policy/plan/access.h"
#include "policy/plan/net_policy.h"

/* The entry for port, or NULL. */
const struct net_port *net_find_port(const struct net_port *ports, size_t count, int port);

/* The verdict on connecting to a name or numeric address, as far as the rules alone decide it.
 * Loopback means the host's. */
struct judgement net_judge_host(const struct net_policy *policy, const char *host, uint16_t port);

/* The same for a well-formed HOST:PORT. */
struct judgement net_judge_target(const struct net_policy *policy, const char *target);

/* The verdict on looking up a folded name. */
struct judgement net_judge_lookup(const struct net_policy *policy, const char *name);

/* The verdict on connecting to one address that a folded name has resolved to. */
struct judgement net_judge_resolved(const struct net_policy *policy, const char *name,
				    const struct in6_addr *address, uint16_t port);

/* The verdict on sending anything but TCP to the outside, which no rule can allow. */
struct judgement net_judge_datagram(const struct net_policy *policy, const char *host,
				    uint16_t port);
