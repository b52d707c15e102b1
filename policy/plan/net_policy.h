/* The part of a plan that is about the network. */
#pragma once

#include <stdint.h>

#include "policy/language/directive.h"
#include "policy/language/web_rule.h"

enum net_action {
	NET_ALLOW,
	NET_DENY,
	NET_ROUTINE,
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
	struct web_rules web;
};
