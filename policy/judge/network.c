#include "policy/judge/network.h"

#include <string.h>

#include "common/base/text.h"

/* What is being judged: a name or an address, and a port. */
struct subject {
	const char *name; /* folded; NULL for an address */
	struct in6_addr address;
	int port; /* NET_PORT_ANY for a lookup */
};

const struct net_port *net_find_port(const struct net_port *ports, size_t count, int port)
{
	for (size_t i = 0; i < count; i++)
		if (ports[i].port == port)
			return &ports[i];
	return NULL;
}

static bool is_loopback(const struct subject *subject)
{
	if (subject->name)
		return strcmp(subject->name, "localhost") == 0;
	return net_address_is_loopback(&subject->address);
}

static bool range_matches(const struct net_rule *rule, const struct in6_addr *address)
{
	const struct net_pattern *pattern = &rule->pattern;
	struct in6_addr real = net_address_unwrap(address);

	return net_address_in_range(address, &pattern->address, pattern->prefix) ||
	       (rule->action == NET_DENY &&
		net_address_in_range(&real, &pattern->address, pattern->prefix));
}

static bool host_matches(const struct net_rule *rule, const struct subject *subject)
{
	switch (rule->pattern.kind) {
	case NET_NAME:
		return subject->name && strcmp(subject->name, rule->pattern.name) == 0;
	case NET_SUBDOMAINS:
		return subject->name && net_name_is_below(subject->name, rule->pattern.name);
	case NET_ANY:
		return subject->name || rule->action != NET_ALLOW ||
		       net_address_is_public(&subject->address);
	case NET_RANGE:
		return !subject->name && range_matches(rule, &subject->address);
	}
	return false;
}

static bool port_matches(const struct net_rule *rule, int port)
{
	if (rule->pattern.port == NET_PORT_ANY)
		return true;
	if (rule->pattern.port == NET_PORT_UNSTATED && rule->action != NET_ALLOW)
		return true;
	/* A name is worth looking up if any port is allowed; denying one port leaves the rest. */
	if (port == NET_PORT_ANY)
		return rule->action != NET_DENY;
	if (rule->pattern.port == NET_PORT_UNSTATED)
		return port == 80 || port == 443;
	return port == rule->pattern.port;
}

static size_t specificity(const struct net_pattern *pattern)
{
	return pattern->kind == NET_RANGE ? pattern->prefix + 1
					  : strlen(pattern->name) + (pattern->kind == NET_NAME);
}

/* The most specific rule that matches, and the later of equals; or NULL. */
static const struct net_rule *find_rule(const struct net_policy *policy, enum net_action action,
					const struct subject *subject)
{
	const struct net_rule *best = NULL;

	VEC_EACH(rule, &policy->rules) {
		if (rule->action != action || !port_matches(rule, subject->port) ||
		    !host_matches(rule, subject))
			continue;
		if (!best || specificity(&rule->pattern) >= specificity(&best->pattern))
			best = rule;
	}
	return best;
}

static struct judgement allowed(unsigned rule)
{
	return (struct judgement){ .verdict = VERDICT_ALLOWED, .level = LEVEL_NONE, .rule = rule };
}

static struct judgement denied(const struct net_policy *policy, const struct subject *subject,
			       unsigned rule)
{
	bool routine = find_rule(policy, NET_ROUTINE, subject) != NULL;

	return (struct judgement){
		.verdict = VERDICT_DENIED,
		.level = routine ? LEVEL_ROUTINE : LEVEL_NOTICE,
		.rule = rule,
	};
}

static struct judgement judge(const struct net_policy *policy, const struct subject *subject)
{
	if (policy->mode == NETWORK_ON)
		return allowed(policy->mode_rule);

	const struct net_rule *rule = find_rule(policy, NET_DENY, subject);

	if (is_loopback(subject)) {
		/* host-port names its target exactly, so only a denial that does too beats it. */
		if (rule && rule->pattern.kind != NET_ANY)
			return denied(policy, subject, rule->rule);

		const struct net_port *open = net_find_port(
			policy->host_ports.items, policy->host_ports.count, subject->port);

		return open ? allowed(open->rule) : denied(policy, subject, policy->mode_rule);
	}
	if (rule)
		return denied(policy, subject, rule->rule);
	rule = policy->mode == NETWORK_FILTER ? find_rule(policy, NET_ALLOW, subject) : NULL;
	return rule ? allowed(rule->rule) : denied(policy, subject, policy->mode_rule);
}

struct judgement net_judge_host(const struct net_policy *policy, const char *host, uint16_t port)
{
	AUTO_FREE char *name = net_name_fold(host);
	struct subject subject = { .port = port };

	if (!net_address_parse(host, &subject.address))
		subject.name = name;
	return judge(policy, &subject);
}

struct judgement net_judge_target(const struct net_policy *policy, const char *target)
{
	const char *colon = strrchr(target, ':');
	size_t bracket = target[0] == '[';
	AUTO_FREE char *host = xstrndup(target + bracket, (size_t)(colon - target) - 2 * bracket);

	return net_judge_host(policy, host, (uint16_t)strtoul(colon + 1, NULL, 10));
}

struct judgement net_judge_lookup(const struct net_policy *policy, const char *name)
{
	struct subject subject = { .name = name, .port = NET_PORT_ANY };

	if (!net_name_is_valid(name))
		return denied(policy, &subject, policy->mode_rule);
	return judge(policy, &subject);
}

struct judgement net_judge_resolved(const struct net_policy *policy, const char *name,
				    const struct in6_addr *address, uint16_t port)
{
	struct subject named = { .name = name, .port = port };
	struct subject numbered = { .address = *address, .port = port };
	struct judgement by_name = judge(policy, &named);

	if (by_name.verdict != VERDICT_ALLOWED || policy->mode == NETWORK_ON)
		return by_name;

	const struct net_rule *rule = find_rule(policy, NET_DENY, &numbered);

	if (rule)
		return denied(policy, &named, rule->rule);
	rule = find_rule(policy, NET_ALLOW, &named);
	if ((rule && rule->pattern.kind == NET_NAME) || net_address_is_public(address))
		return by_name;

	/* Whoever controls a name under a wildcard must not be able to aim it inwards. */
	rule = is_loopback(&numbered) ? NULL : find_rule(policy, NET_ALLOW, &numbered);
	return rule ? allowed(rule->rule) : denied(policy, &named, policy->mode_rule);
}

struct judgement net_judge_datagram(const struct net_policy *policy, const char *host,
				    uint16_t port)
{
	struct judgement judgement = net_judge_host(policy, host, port);

	if (policy->mode == NETWORK_ON || judgement.verdict == VERDICT_DENIED)
		return judgement;
	/* This is QUIC, tried before the TCP that will work. */
	return (struct judgement){
		.verdict = VERDICT_DENIED,
		.level = port == 443 ? LEVEL_ROUTINE : LEVEL_NOTICE,
		.rule = policy->mode_rule,
	};
}
