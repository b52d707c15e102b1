/* Reads a BPF ring buffer. libbpf's reader hides the positions, and only they can tell when all
 * that was written before some moment has been read. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

#define RING_SIZE (16 << 20)

struct ring {
	int fd; /* borrowed; readable when there is a record */
	uint64_t *consumer;
	const uint64_t *producer;
	const char *data;
	uint64_t position; /* of the next record */
};

/* The mappings last until the process ends. */
MUST_CHECK int ring_map(int fd, struct ring *ret, struct error *err);

/* The position after the last record begun so far. */
uint64_t ring_end(const struct ring *ring);

/* Takes the next record, which must lie before ring_end(); NULL if it is still being written. */
const void *ring_take(struct ring *ring, size_t *size);

/* Gives the room of the records taken back to the kernel. */
void ring_release(struct ring *ring);
