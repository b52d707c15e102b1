/* Connects to the first of a host's addresses that answers. A slow one gets a head start, and
 * then the next is tried beside it. */
#pragma once

#include <event2/event.h>

#include "common/base/alloc.h"
#include "supervisor/net/inside.h"

struct dial;

/* Gets a connected non-blocking socket to keep, or -errno. The dial has freed itself by then. */
typedef void dial_done(void *context, int fd, const struct endpoint *reached);

/* Dials from the host, or in the sandbox if inside is not NULL. done is called from the loop,
 * never from here. */
NEVER_NULL struct dial *dial_start(struct event_base *base, const struct inside *inside,
				   const struct addresses *addresses, uint16_t port,
				   dial_done *done, void *context);
void dial_cancel(struct dial *dial);
