/* The judge of what passes inside a connection. Pure. A host is a folded name, or an address. */
#pragma once

#include "policy/judge/network.h"

/* Whether a `secret` or `http` rule is about this host and port. */
bool web_rule_covers(const struct web_rule *rule, const char *host, uint16_t port);

/* The rule because of which limen reads a connection's requests, or NULL if it does not. */
const struct web_rule *web_find_opener(const struct net_policy *policy, const char *host,
				       uint16_t port);

/* The first `http` rule for a host, on any port; NULL if all its requests may pass. */
const struct web_rule *web_find_limit(const struct web_rules *rules, const char *host);

/* The `http` rule that lets a request pass, or NULL. path is as it was sent, without its query. */
const struct web_rule *web_find_match(const struct web_rules *rules, const char *host,
				      uint16_t port, const char *method, const char *path);

/* Whether a `net-deny` covers it, rather than that no rule allows it. */
bool net_is_forbidden(const struct net_policy *policy, const char *host, uint16_t port);

/* The verdict on asking the server at host, which limen does not open, for another TLS name.
 * VERDICT_NONE if the name plays no part. */
struct judgement web_judge_tls_name(const struct net_policy *policy, const char *host,
				    uint16_t port, const char *name);
