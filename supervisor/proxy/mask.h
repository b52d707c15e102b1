/* Overwrites secrets' values with asterisks in what a server sends back. Lengths stay the same. */
#pragma once

#include <event2/buffer.h>

#include "supervisor/proxy/setup.h"

/* Anything shorter would turn up in ordinary text. */
#define MASK_SHORTEST 8

struct mask {
	struct strings needles; /* each value, as it is and as part of base64 */
	size_t longest;
	bool in_value[256];
	struct evbuffer *held;
};

void mask_init(struct mask *mask, const struct proxy_setup *setup, uint64_t secrets);
void mask_clear(struct mask *mask);

/* For what is whole, such as a header. */
void mask_bytes(const struct mask *mask, char *bytes, size_t size);

/* Masks the next piece of a stream in place. Unless it is the last, a word at its end is kept back
 * for the next piece, since it may be the start of a value. */
void mask_piece(struct mask *mask, struct evbuffer *piece, bool last);
