/* Accepts connections a few at a time, and pauses while there is no descriptor for them. */
#pragma once

#include <event2/event.h>

#include "common/base/alloc.h"
#include "supervisor/net/endpoint.h"

struct acceptor;

/* Gets a non-blocking socket to keep. */
typedef void acceptor_callback(void *context, int fd, const struct endpoint *peer);

/* Borrows the non-blocking listener until acceptor_free(). */
NEVER_NULL struct acceptor *acceptor_new(struct event_base *base, int listener,
					 acceptor_callback *callback, void *context);

/* Takes what is waiting now, without going through the loop. */
void acceptor_poll(struct acceptor *acceptor);

void acceptor_free(struct acceptor *acceptor);
