/* Network rules and the verdicts that follow from them. Pure: no lookup, no socket. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "policy/language/directive.h"
#include "policy/language/net_address.h"
#include "policy/plan/access.h"

enum net_action {
	NET_ALLOW,
	NET_DENY,
	NET_ROUTINE,
};

/* HOST[:PORT] as a directive gives it. Owns no memory. */
struct net_pattern {
	enum {
		NET_NAME,
		NET_SUBDOMAINS,
		NET_ANY,
		NET_RANGE,
	} kind;
	char name[NET_NAME_SIZE]; /* folded, without "*." */
	struct in6_addr address;  /* IPv4 is mapped */
	unsigned prefix;	  /* out of 128 bits */
	int port;		  /* or NET_PORT_UNSTATED, NET_PORT_ANY */
};

enum {
	NET_PORT_UNSTATED = 0,
	NET_PORT_ANY = -1,
};

struct net_rule {
	enum net_action action;
	struct net_pattern pattern;
	unsigned rule; /* index into the plan's rules */
};

struct net_port {
	uint16_t port;
	unsigned rule;
};

struct net_policy {
	enum network_mode mode;
	unsigned mode_rule; /* decides whatever no other rule does */
	VEC(struct net_rule) rules;
	VEC(struct net_port) host_ports;
	VEC(struct net_port) published;
};

MUST_CHECK int net_pattern_parse(const char *text, struct net_pattern *ret, struct error *err);

/* Whether it names nothing but loopback, which only host-port can open. */
bool net_pattern_is_loopback(const struct net_pattern *pattern);

/* The name in lower case and without a final dot, as rules compare it. The caller frees it. */
NEVER_NULL char *net_name_fold(const char *name);

/* Whether a folded name is a host name, which no resolver would take for an address. */
bool net_name_is_valid(const char *name);

/* Whether name is a subdomain of domain, at any depth. */
bool net_name_is_below(const char *name, const char *domain);

/* The entry for port, or NULL. */
const struct net_port *net_find_port(const struct net_port *ports, size_t count, int port);

/* The verdict on connecting to a name or numeric address, as far as the rules alone decide it.
 * Loopback means the host's. */
struct judgement net_judge_host(const struct net_policy *policy, const char *host, uint16_t port);

/* The verdict on looking up a folded name. */
struct judgement net_judge_lookup(const struct net_policy *policy, const char *name);

/* The verdict on connecting to one address that a folded name has resolved to. */
struct judgement net_judge_resolved(const struct net_policy *policy, const char *name,
				    const struct in6_addr *address, uint16_t port);

/* The verdict on sending anything but TCP to the outside, which no rule can allow. */
struct judgement net_judge_datagram(const struct net_policy *policy, const char *host,
				    uint16_t port);
