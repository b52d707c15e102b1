/* A repeatable stream of bytes: SHA-256 of a key and a counter. */
#pragma once

#include <event2/event.h>
#include <stddef.h>
#include <stdint.h>

#define STREAM_BLOCK 32

struct stream {
	uint8_t key[STREAM_BLOCK];
	uint64_t position; /* in blocks */
};

/* A new stream, which depends on the key of parent and on label. */
struct stream stream_derive(const struct stream *parent, const void *label, size_t size);

void stream_read(struct stream *stream, void *data, size_t size);

/* A descriptor that reads like /dev/urandom, and is fed for as long as somebody has it open. */
struct feed;

/* Returns the end to read from, which the caller closes; or -errno. *feeds is the list to join. */
int feed_open(struct feed **feeds, struct event_base *base, struct stream stream);
void feeds_close(struct feed **feeds);
