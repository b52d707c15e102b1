#include "policy/judge/requests.h"

#include "policy/language/url_path.h"

static bool names_host(const struct web_rule *rule, const char *host)
{
	const struct net_pattern *pattern = &rule->pattern;
	struct in6_addr address;

	/* Programs find localhost in /etc/hosts, and dial one of its addresses. */
	if (net_address_parse(strcmp(host, "localhost") == 0 ? "::1" : host, &address))
		return net_pattern_is_loopback(pattern)
			       ? net_address_is_loopback(&address)
			       : pattern->kind == NET_RANGE &&
					 net_address_in_range(&address, &pattern->address, 128);
	if (pattern->kind == NET_SUBDOMAINS)
		return net_name_is_below(host, pattern->name);
	return pattern->kind == NET_NAME && strcmp(host, pattern->name) == 0;
}

bool web_rule_covers(const struct web_rule *rule, const char *host, uint16_t port)
{
	int stated = rule->pattern.port;

	return (stated == NET_PORT_UNSTATED ? port == 80 || port == 443
					    : stated == NET_PORT_ANY || stated == port) &&
	       names_host(rule, host);
}

const struct web_rule *web_find_limit(const struct web_rules *rules, const char *host)
{
	VEC_EACH(rule, rules)
		if (rule->directive == D_HTTP && names_host(rule, host))
			return rule;
	return NULL;
}

/* As `net github.com:22` does, beside `http` rules for github.com. */
static bool is_set_apart(const struct net_policy *policy, const char *host, uint16_t port)
{
	struct in6_addr address;

	if (net_address_parse(host, &address) && net_address_is_loopback(&address))
		return true; /* each port there is another server */
	VEC_EACH(rule, &policy->rules)
		if (rule->action == NET_ALLOW && rule->pattern.port == port && port != 80 &&
		    port != 443 && names_host(&(struct web_rule){ .pattern = rule->pattern }, host))
			return true;
	return false;
}

const struct web_rule *web_find_opener(const struct net_policy *policy, const char *host,
				       uint16_t port)
{
	if (policy->mode != NETWORK_FILTER)
		return NULL;
	VEC_EACH(rule, &policy->web)
		if (web_rule_covers(rule, host, port))
			return rule;

	const struct web_rule *limit = web_find_limit(&policy->web, host);

	return limit && !is_set_apart(policy, host, port) ? limit : NULL;
}

const struct web_rule *web_find_match(const struct web_rules *rules, const char *host,
				      uint16_t port, const char *method, const char *path)
{
	AUTO_FREE char *normal = url_path_normalise(path);
	bool plain = url_path_is_plain(path);

	VEC_EACH(rule, rules) {
		if (rule->directive != D_HTTP || !web_rule_covers(rule, host, port) ||
		    (strcmp(rule->name, "*") != 0 && strcmp(rule->name, method) != 0))
			continue;

		size_t fixed = strcspn(rule->path, "*");

		/* No spelling leads out of the root. */
		if (strcmp(rule->path, "/*") == 0 ||
		    (plain && strncmp(rule->path, normal, fixed + !rule->path[fixed]) == 0))
			return rule;
	}
	return NULL;
}

bool net_is_forbidden(const struct net_policy *policy, const char *host, uint16_t port)
{
	struct judgement judgement = net_judge_host(policy, host, port);

	return judgement.verdict == VERDICT_DENIED && judgement.rule != policy->mode_rule;
}

struct judgement web_judge_tls_name(const struct net_policy *policy, const char *host,
				    uint16_t port, const char *name)
{
	struct judgement judgement = net_judge_host(policy, name, port);
	const struct web_rule *limit = web_find_limit(&policy->web, name);
	struct in6_addr address;

	if (limit && web_find_opener(policy, name, port))
		judgement = (struct judgement){ VERDICT_DENIED, LEVEL_NOTICE, limit->rule, NULL };
	/* A rule for an address is for whatever is served there, short of a rule against it. */
	else if (net_address_parse(host, &address) && !net_is_forbidden(policy, name, port))
		return (struct judgement){ .verdict = VERDICT_NONE };
	if (judgement.verdict == VERDICT_DENIED)
		judgement.reason = "a TLS name sent to another host";
	return judgement;
}
