/* Reads HTTP/1 messages with http-parser, and writes them anew. Nothing of the sender's own layout
 * or framing is passed on, so the receiver cannot divide the bytes in another way than we did. */
#pragma once

#include <event2/buffer.h>
#include <http_parser.h>
#include <stdbool.h>

#include "common/base/alloc.h"

enum {
	HEAD_LIMIT = 65536
};

struct header {
	char *name, *value;
};

/* What reading has come to. */
enum message_event {
	MESSAGE_WANTS_MORE,
	MESSAGE_HEAD,
	MESSAGE_BODY, /* some of it, which has been moved to `body` */
	MESSAGE_END,
	MESSAGE_MALFORMED,
	MESSAGE_AMBIGUOUS,
	MESSAGE_TOO_LARGE,
};

struct message {
	http_parser parser; /* has the method, status and version */
	char *target;	    /* of a request; a response's phrase. Never NULL once there is a head */
	VEC(struct header) headers;
	bool begun, has_head, chunked;
	bool bodiless; /* set by the caller for the answer to a HEAD */
	struct evbuffer *body;

	/* Private. */
	bool in_value, ended, has_nul;
	size_t head_size, filled;
};

/* Makes a zeroed message ready, or a used one ready for the next. */
void message_reset(struct message *message, enum http_parser_type type);
void message_clear(struct message *message);

/* Takes bytes from input up to the next event. After MESSAGE_END or a fault, reset it first. */
enum message_event message_read(struct message *message, struct evbuffer *input);

/* Whether the end of the connection is the proper end of this message. */
bool message_ends_with_connection(const struct message *message);

/* The value of the first header of that name, or NULL; and how many there are. */
const char *message_find(const struct message *message, const char *name);
size_t message_count(const struct message *message, const char *name);

/* Removes all headers of that name, and adds one unless value is NULL. */
void message_set(struct message *message, const char *name, const char *value);

void message_write_head(const struct message *message, struct evbuffer *output);

/* Each empties data or adds nothing, in the framing that the head has announced. */
void message_write_body(const struct message *message, struct evbuffer *data,
			struct evbuffer *output);
void message_write_end(const struct message *message, struct evbuffer *output);
