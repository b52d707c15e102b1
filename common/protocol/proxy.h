/* Between limen and limen-proxy, over a SOCK_SEQPACKET socket that is the latter's descriptor 0.
 *
 * `limen-proxy requests` reads its set-up as JSON from descriptor 1, and answers with the run's
 * certificate as PEM. Then it takes connections, and sends reports until limen shuts its side down.
 *
 * `limen-proxy names` holds no secret. It answers each message, the first bytes that a client has
 * sent, with a struct proxy_hello. */
#pragma once

#include <stdint.h>

#define PROXY_PROGRAM "limen-proxy"

enum {
	PROXY_CONTROL_FD = 0,
	PROXY_SETUP_FD = 1,
	PROXY_HOST_SIZE = 254,
	PROXY_HELLO_LIMIT = 32768,
	PROXY_FLUSH_MS = 3000,
};

/* Comes with two connected sockets: the client's, then the server's. */
struct proxy_connection {
	uint64_t id;
	char host[PROXY_HOST_SIZE];
	uint16_t port;
};

enum proxy_refusal {
	REFUSAL_NONE,
	REFUSAL_RULE,
	REFUSAL_PATH,
	REFUSAL_OVERRIDE,
	REFUSAL_HOST,
	REFUSAL_TLS_NAME,
	REFUSAL_FRAMING,
	REFUSAL_MALFORMED,
	REFUSAL_NOT_HTTP,
	REFUSAL_TOO_LARGE,
	REFUSAL_UNVERIFIED,
	REFUSAL_COUNT,
};

/* What the client is answered, and what a finding gives as its reason. */
static const struct {
	uint16_t status;
	const char *reason;
} proxy_refusals[REFUSAL_COUNT] = {
	[REFUSAL_RULE] = { 403, "a request that no http rule allows" },
	[REFUSAL_PATH] = { 403, "a path that servers read in different ways" },
	[REFUSAL_OVERRIDE] = { 403, "a header that overrides the method or path" },
	[REFUSAL_HOST] = { 403, "a request for another host than the one dialled" },
	[REFUSAL_TLS_NAME] = { 403, "a TLS name that is not the one dialled" },
	[REFUSAL_FRAMING] = { 403, "a request whose length is ambiguous" },
	[REFUSAL_MALFORMED] = { 403, "no well-formed HTTP/1 request" },
	[REFUSAL_NOT_HTTP] = { 403, "another protocol than HTTP, where limen reads requests" },
	[REFUSAL_TOO_LARGE] = { 431, "a request with over 64 KiB of headers" },
	[REFUSAL_UNVERIFIED] = { 502, "a server that failed verification" },
};

struct proxy_report {
	uint64_t id;
	enum {
		REPORT_REQUEST,
		REPORT_CLOSED,
		REPORT_DISTRUSTED, /* the client did not accept the run's certificate */
	} type;
	enum proxy_refusal refusal;
	uint64_t secrets; /* a bit for each of the set-up's that was put in */
	uint64_t sent, received;
	uint16_t status; /* 0 if no answer came */
	char method[16]; /* empty if the request could not be read */
	char path[1024]; /* no query, and cut short if need be */
};

struct proxy_hello {
	enum {
		HELLO_PARTIAL,
		HELLO_MALFORMED,
		HELLO_WHOLE,
	} state;
	char name[PROXY_HOST_SIZE]; /* empty if it has none */
};
