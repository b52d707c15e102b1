/* The allowed names that have been asked for: each one's stand-in address, and its real ones from
 * the host's own resolver. A name lives, and keeps its stand-in, until names_free(). */
#pragma once

#include <event2/event.h>
#include <time.h>

#include "common/base/error.h"
#include "common/base/table.h"
#include "supervisor/net/endpoint.h"

enum {
	NAME_LIMIT = 65536,
	RESOLVER_THREADS = 8,
};

struct names;

/* Someone who waits for a lookup. */
struct name_waiter {
	void (*done)(void *context);
	void *context;
	struct name_waiter *prev, *next;
};

struct name {
	char *text;
	struct in6_addr stand_in;
	struct addresses addresses; /* empty after a failure */
	int failure;		    /* 0, or what getaddrinfo() returned */
	bool answered, used;	    /* its stand-in was handed out; a call was aimed at it */

	/* Private. */
	bool resolving;
	time_t fresh_until;
	struct name_waiter *waiters;
	struct name *prev, *next; /* in the queue for a thread */
	UT_hash_handle hh;
};

MUST_CHECK int names_new(struct event_base *base, struct names **ret, struct error *err);

/* Never waits for a lookup, and calls no waiter. */
void names_free(struct names *names);

/* Finds or adds a folded name; NULL past NAME_LIMIT. */
struct name *names_get(struct names *names, const char *text);

/* The name that address stands in for, or NULL. */
struct name *names_behind(const struct names *names, const struct in6_addr *address);

/* Calls the waiter once the name's addresses are fresh, which may be before this returns. */
void names_resolve(struct names *names, struct name *name, struct name_waiter *waiter);

/* Does nothing if the waiter is not waiting. */
void names_cancel(struct name *name, struct name_waiter *waiter);
