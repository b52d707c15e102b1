/* The requests and responses of one connection, from plain bytes to plain bytes. It does no I/O. */
#pragma once

#include "common/protocol/proxy.h"
#include "supervisor/proxy/mask.h"
#include "supervisor/proxy/message.h"

/* One side's buffers. The caller fills `from`, and empties `to`. */
struct party {
	struct evbuffer *from, *to;
	bool ended; /* nothing more will come from it */
};

struct exchange {
	const struct proxy_setup *setup;
	struct proxy_connection peer;
	void (*report)(const struct proxy_report *report);
	struct party client, server;

	/* For the caller to set before the first step. */
	bool secure;	 /* both sides speak TLS, and the server has been verified */
	char *trouble;	 /* why nothing can be sent to the server, or NULL. It is freed here */
	bool unverified; /* that trouble is the server's certificate */

	/* Once it is not OPEN, only what is in the `to` buffers remains to be sent. */
	enum {
		EXCHANGE_OPEN,
		EXCHANGE_OVER,
		EXCHANGE_BROKEN, /* a response is cut short, and the client must be able to tell */
	} state;

	/* Private. */
	struct message request, response;
	struct proxy_report entry;
	struct mask mask;
	bool asked, request_ended, responding, response_ended, wants_tunnel, tunnel, last;
};

/* Borrows setup. The exchange must stay where it is until exchange_clear(). */
void exchange_init(struct exchange *exchange, const struct proxy_setup *setup,
		   const struct proxy_connection *peer,
		   void (*report)(const struct proxy_report *report));

/* Reports a request that is still unanswered. */
void exchange_clear(struct exchange *exchange);

/* Does all that the buffers allow. */
void exchange_step(struct exchange *exchange);

/* Whether all that the client has sent has been dealt with. */
bool exchange_has_caught_up(const struct exchange *exchange);

/* Whether a TLS name, or the name in a Host header, is the host that was dialled. */
bool exchange_is_host(const struct exchange *exchange, const char *name);
