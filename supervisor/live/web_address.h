/* An address that the sandbox wants the user's browser to open. Browsers mend almost anything into
 * an address, so only what they cannot read in two ways is taken. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "policy/language/net_pattern.h"

struct web_address {
	char host[NET_NAME_SIZE]; /* a folded name, never a number */
	uint16_t port;
	uint16_t callback; /* the loopback port of its redirect_uri, or 0 */
};

/* False unless text is https://NAME[:PORT], perhaps with more after a /, ? or #. */
bool web_address_parse(const char *text, struct web_address *ret);
