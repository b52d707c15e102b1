/* What the parts of supervisor/net share. Under `network on` only the first group is set. */
#pragma once

#include "policy/judge/network.h"
#include "supervisor/net/change.h"
#include "supervisor/net/inside.h"
#include "supervisor/net/names.h"

struct net {
	struct event_base *base;
	const struct net_policy *policy;
	struct audit *audit;
	ino_t host_namespace, sandbox_namespace;
	net_asker *asker; /* or NULL */
	void *asker_context;

	struct inside inside;
	struct names *names;
	struct proxy *proxy; /* NULL if the host uses none */
	struct name *proxy_name;
	const char *proxy_trouble;	   /* the latest, or NULL */
	VEC(const struct name *) answered; /* see advice.h */
	uint16_t unpublished[4];
	struct relays *relays;
	struct datagrams *datagrams;
	struct dns *dns;
	struct tcp *tcp;
	struct publisher *publisher;
	struct opened *opened;		    /* NULL without `secret` and `http` rules */
	struct tls_names *tls_names;	    /* NULL unless the mode is `filter` */
	unsigned connection_limit, opening; /* opening: admitted, and not yet a relay */
};

#define TOO_MANY_CONNECTIONS "connections refused because too many were open"

/* Where a call was aimed. */
struct destination {
	struct endpoint endpoint;
	struct name *name;	       /* if the address is a stand-in */
	char host[NET_NAME_SIZE];      /* that name, or the address as text */
	char target[NET_TARGET_SIZE];  /* HOST:PORT */
	const struct net_policy *once; /* if set, judges it instead of the one in force */
};

void net_describe(const struct net *net, const struct endpoint *endpoint, struct destination *ret);

void net_log(struct net *net, enum op op, const char *target, struct judgement judgement,
	     program_id program);

/* Whether somebody may yet allow this refused access; see net_asker. */
bool net_ask(const struct net *net, enum op op, const char *target, struct judgement judgement,
	     program_id program);

/* Whether there is room for one more connection. If so, the caller takes one from net->opening
 * when it has become a relay or failed; if not, the refusal has been counted. */
bool net_admit(struct net *net);
