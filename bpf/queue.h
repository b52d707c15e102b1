/* Bytes on their way to a supervisor that is slower than the sandbox. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

/* Only as much is resident as the backlog has needed since the queue was last empty. */
#define QUEUE_SIZE ((size_t)256 << 20)

struct queue {
	char *data;
	size_t sent, added; /* both wrap around at QUEUE_SIZE when used as offsets */
};

/* The mapping lasts until the process ends. */
MUST_CHECK int queue_map(struct queue *ret, struct error *err);

static inline size_t queue_length(const struct queue *queue)
{
	return queue->added - queue->sent;
}

/* The caller has made sure that there is room. */
void queue_add(struct queue *queue, const void *bytes, size_t size);

/* Sends as much as the socket takes without blocking. Returns 0 or -errno. */
MUST_CHECK int queue_send(struct queue *queue, int socket);
