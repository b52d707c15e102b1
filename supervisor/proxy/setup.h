/* What limen tells the proxy before the run starts. */
#pragma once

#include "common/base/json.h"
#include "policy/language/web_rule.h"

struct held_secret {
	char *name, *stand_in, *value;
};

struct proxy_setup {
	VEC(struct held_secret) secrets;
	struct web_rules rules;
	struct strings rule_texts; /* by each web rule's index: as a 403 names it */
	char *roots;
	time_t earliest, latest; /* the clocks, inside and outside, at the start */
};

MUST_CHECK int setup_read(const json_t *json, struct proxy_setup *setup, struct error *err);
void setup_clear(struct proxy_setup *setup);

/* The secrets that go to this host and port, as a bit for each. */
uint64_t setup_secrets_for(const struct proxy_setup *setup, const char *host, uint16_t port);

/* Runs the next statement for each secret in such a set. */
#define SECRETS_EACH(secret, setup, set)                                                           \
	VEC_EACH(secret, &(setup)->secrets)                                                        \
		if ((set) >> ((secret) - (setup)->secrets.items) & 1)
