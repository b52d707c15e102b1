/* Host names, and the patterns that directives give for them. Pure. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "policy/language/net_address.h"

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

MUST_CHECK int net_pattern_parse(const char *text, struct net_pattern *ret, struct error *err);

/* Whether it names nothing but loopback, which only host-port can open. */
bool net_pattern_is_loopback(const struct net_pattern *pattern);

/* The name in lower case and without a final dot, as rules compare it. The caller frees it. */
NEVER_NULL char *net_name_fold(const char *name);

/* Whether a folded name is a host name, which no resolver would take for an address. */
bool net_name_is_valid(const char *name);

/* Whether name is a subdomain of domain, at any depth. */
bool net_name_is_below(const char *name, const char *domain);
