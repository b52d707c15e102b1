/* Changing the network's rules in mid-run. Only net_set_policy() is for `network on` too. */
#pragma once

#include "supervisor/net/net.h"

/* Someone who may yet allow what the policy refuses. If this returns true for a connection, that
 * waits for net_answer(). If for a lookup, the name gets a stand-in without the host being asked,
 * so that the connection follows: clients wait far longer for that than for a name server. */
typedef bool net_asker(void *context, const struct access *refusal);

/* With NULL, every connection that waits is refused. */
void net_set_asker(struct net *net, net_asker *asker, void *context);

/* Judges the connections that wait for target a last time: by `once`, unless that is NULL. It is
 * borrowed until net_stop(). */
void net_answer(struct net *net, const char *target, const struct net_policy *once);

/* Borrows policy likewise. Connections that it newly denies are cut, and those that wait go on if
 * it allows them. Its ports have to be published first. */
void net_set_policy(struct net *net, const struct net_policy *policy);

/* Does nothing if the port is published already. */
MUST_CHECK int net_publish(struct net *net, uint16_t port, struct error *err);

/* Takes no more connections on a port, unless the policy publishes it. */
void net_unpublish(struct net *net, uint16_t port);

/* Whether a server inside listens on this port of its loopback. */
bool net_is_served(const struct net *net, uint16_t port);
