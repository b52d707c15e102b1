/* Trusts nothing: requests come from the sandbox, and responses from anywhere. */
#include "supervisor/proxy/message.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define TOKEN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

/* The parser hands each text over in pieces. */
static int extend(struct message *message, char **text, const char *piece, size_t size)
{
	if (!*text)
		message->filled = 0;
	*text = must_alloc(realloc(*text, message->filled + size + 1));
	memcpy(*text + message->filled, piece, size);
	message->filled += size;
	(*text)[message->filled] = '\0';
	message->has_nul |= memchr(piece, '\0', size) != NULL;
	return 0;
}

static int on_begin(http_parser *parser)
{
	((struct message *)parser->data)->begun = true;
	return 0;
}

static int on_target(http_parser *parser, const char *piece, size_t size)
{
	struct message *message = parser->data;

	return extend(message, &message->target, piece, size);
}

/* Here and in on_value(), what comes after the head is a trailer, and is dropped. */
static int on_name(http_parser *parser, const char *piece, size_t size)
{
	struct message *message = parser->data;

	if (message->has_head)
		return 0;
	if (message->in_value || !message->headers.count)
		VEC_PUSH(&message->headers, { 0 });
	message->in_value = false;
	return extend(message, &message->headers.items[message->headers.count - 1].name, piece,
		      size);
}

static int on_value(http_parser *parser, const char *piece, size_t size)
{
	struct message *message = parser->data;

	if (message->has_head)
		return 0;
	message->in_value = true;
	return extend(message, &message->headers.items[message->headers.count - 1].value, piece,
		      size);
}

static int on_head(http_parser *parser)
{
	struct message *message = parser->data;
	unsigned status = parser->status_code;

	message->has_head = true;
	message->bodiless |= status / 100 == 1 || status == 204 || status == 304;
	parser->upgrade = 0; /* with it, the parser would skip a body; the caller decides */
	http_parser_pause(parser, 1);
	return message->bodiless;
}

static int on_body(http_parser *parser, const char *piece, size_t size)
{
	return evbuffer_add(((struct message *)parser->data)->body, piece, size);
}

static int on_end(http_parser *parser)
{
	((struct message *)parser->data)->ended = true;
	http_parser_pause(parser, 1);
	return 0;
}

static const http_parser_settings callbacks = {
	.on_message_begin = on_begin,
	.on_url = on_target,
	.on_status = on_target,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

static void header_clear(struct header *header)
{
	free(header->name);
	free(header->value);
}

void message_clear(struct message *message)
{
	VEC_EACH(header, &message->headers)
		header_clear(header);
	free(message->headers.items);
	free(message->target);
	if (message->body)
		evbuffer_free(message->body);
	*message = (struct message){ 0 };
}

void message_reset(struct message *message, enum http_parser_type type)
{
	message_clear(message);
	message->body = must_alloc(evbuffer_new());
	http_parser_init(&message->parser, type);
	message->parser.data = message;
}

const char *message_find(const struct message *message, const char *name)
{
	VEC_EACH(header, &message->headers)
		if (strcasecmp(header->name, name) == 0)
			return header->value;
	return NULL;
}

size_t message_count(const struct message *message, const char *name)
{
	size_t count = 0;

	VEC_EACH(header, &message->headers)
		count += strcasecmp(header->name, name) == 0;
	return count;
}

void message_set(struct message *message, const char *name, const char *value)
{
	size_t kept = 0;

	VEC_EACH(header, &message->headers) {
		if (strcasecmp(header->name, name) == 0)
			header_clear(header);
		else
			message->headers.items[kept++] = *header;
	}
	message->headers.count = kept;
	if (value)
		VEC_PUSH(&message->headers, { xstrdup(name), xstrdup(value) });
}

static bool has_control(const char *text)
{
	for (; *text; text++)
		if (((unsigned char)*text < ' ' && *text != '\t') || *text == 0x7f)
			return true;
	return false;
}

/* The parser is more lenient than some servers are, so the headers must tell what it has found. */
static enum message_event check_framing(struct message *message)
{
	const char *coding = message_find(message, "Transfer-Encoding");
	const char *length = message_find(message, "Content-Length");
	const http_parser *parser = &message->parser;
	char number[sizeof("18446744073709551615")];

	snprintf(number, sizeof(number), "%" PRIu64, parser->content_length);
	message->chunked = coding;
	/* The parser takes a longer name for this one too, and only fails after the head. */
	VEC_EACH(header, &message->headers)
		if (strncasecmp(header->name, "Transfer-Encoding", strlen("Transfer-Encoding")) ==
			    0 &&
		    header->value != coding)
			return MESSAGE_AMBIGUOUS;
	if (message_count(message, "Transfer-Encoding") + message_count(message, "Content-Length") >
		    1 ||
	    !coding != !(parser->flags & F_CHUNKED) ||
	    !length != !(parser->flags & F_CONTENTLENGTH) ||
	    (coding && (strcasecmp(coding, "chunked") != 0 || parser->http_minor == 0)) ||
	    (length && length[strspn(length, "0123456789")]))
		return MESSAGE_AMBIGUOUS;
	if (length)
		message_set(message, "Content-Length", number);
	if (coding)
		message_set(message, "Transfer-Encoding", "chunked");
	return MESSAGE_HEAD;
}

static enum message_event check_head(struct message *message)
{
	bool sound = !message->has_nul && message->parser.http_major == 1 &&
		     message->parser.http_minor <= 1;

	message->target = message->target ?: xstrdup("");
	VEC_EACH(header, &message->headers) {
		header->value = header->value ?: xstrdup("");
		for (char *end = strchr(header->value, '\0');
		     end > header->value && strchr(" \t", end[-1]);)
			*--end = '\0';
		sound &= header->name[0] && !header->name[strspn(header->name, TOKEN)] &&
			 !has_control(header->value);
	}
	return sound && !has_control(message->target) ? check_framing(message) : MESSAGE_MALFORMED;
}

static enum message_event fault_of(enum http_errno error)
{
	switch (error) {
	case HPE_HEADER_OVERFLOW:
		return MESSAGE_TOO_LARGE;
	case HPE_INVALID_CONTENT_LENGTH:
	case HPE_UNEXPECTED_CONTENT_LENGTH:
	case HPE_INVALID_TRANSFER_ENCODING:
	case HPE_INVALID_CHUNK_SIZE:
		return MESSAGE_AMBIGUOUS;
	default:
		return MESSAGE_MALFORMED;
	}
}

enum message_event message_read(struct message *message, struct evbuffer *input)
{
	bool had_head = message->has_head;
	struct evbuffer_iovec piece;

	while (!message->ended && !evbuffer_get_length(message->body)) {
		if (!evbuffer_get_length(input) || evbuffer_peek(input, -1, NULL, &piece, 1) < 1)
			return MESSAGE_WANTS_MORE;
		if (!had_head && message->head_size >= HEAD_LIMIT)
			return MESSAGE_TOO_LARGE;
		if (!had_head)
			piece.iov_len = MIN(piece.iov_len, HEAD_LIMIT - message->head_size);

		size_t taken = http_parser_execute(&message->parser, &callbacks, piece.iov_base,
						   piece.iov_len);

		if (message->parser.http_errno != HPE_OK &&
		    message->parser.http_errno != HPE_PAUSED)
			return fault_of(message->parser.http_errno);
		http_parser_pause(&message->parser, 0);
		evbuffer_drain(input, taken);
		message->head_size += had_head ? 0 : taken;
		if (message->has_head && !had_head)
			return check_head(message);
	}
	return evbuffer_get_length(message->body) ? MESSAGE_BODY : MESSAGE_END;
}

bool message_ends_with_connection(const struct message *message)
{
	return message->has_head && message->parser.type == HTTP_RESPONSE && !message->bodiless &&
	       !message->chunked && !(message->parser.flags & F_CONTENTLENGTH);
}

void message_write_head(const struct message *message, struct evbuffer *output)
{
	const http_parser *parser = &message->parser;

	if (parser->type == HTTP_REQUEST)
		evbuffer_add_printf(output, "%s %s HTTP/1.%u\r\n", http_method_str(parser->method),
				    message->target, parser->http_minor);
	else
		evbuffer_add_printf(output, "HTTP/1.%u %03u %s\r\n", parser->http_minor,
				    parser->status_code, message->target);
	VEC_EACH(header, &message->headers)
		evbuffer_add_printf(output, "%s: %s\r\n", header->name, header->value);
	evbuffer_add(output, "\r\n", 2);
}

void message_write_body(const struct message *message, struct evbuffer *data,
			struct evbuffer *output)
{
	size_t size = evbuffer_get_length(data);

	if (size && message->chunked)
		evbuffer_add_printf(output, "%zx\r\n", size);
	evbuffer_add_buffer(output, data);
	if (size && message->chunked)
		evbuffer_add(output, "\r\n", 2);
}

void message_write_end(const struct message *message, struct evbuffer *output)
{
	if (message->chunked && !message->bodiless)
		evbuffer_add(output, "0\r\n\r\n", 5);
}
