/* Carries bytes between pairs of connected sockets, one end inside and one outside. */
#pragma once

#include "common/base/error.h"
#include "supervisor/record/audit.h"

struct relays;

MUST_CHECK int relays_new(struct event_base *base, struct audit *audit, struct relays **ret,
			  struct error *err);

/* Takes both non-blocking sockets, and copies label, which is logged with the sizes at the end. */
void relays_add(struct relays *relays, int inside, int outside, const struct traffic *label);

/* Resets each connection for whose target or address the test holds. */
void relays_cut(struct relays *relays, bool (*test)(void *context, const char *target),
		void *context);

unsigned relays_count(const struct relays *relays);

/* Passes on what the sandbox has already written, waiting a few seconds at most for slow peers,
 * then logs and closes every connection. */
void relays_free(struct relays *relays);
