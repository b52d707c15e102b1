/* Moves bytes between two sockets and an exchange, through TLS if the client begins with that. */
#pragma once

#include <event2/event.h>

#include "supervisor/proxy/tls.h"

struct connections {
	struct event_base *base;
	const struct proxy_setup *setup;
	const struct tls *tls;
	void (*report)(const struct proxy_report *report);
	struct connection *all;
	bool stopping;
};

/* Takes both non-blocking sockets. */
void connections_add(struct connections *connections, const struct proxy_connection *peer,
		     int client, int server);

/* From now on each ends as soon as what its client wrote has been sent, and the last one ends the
 * loop. */
void connections_stop(struct connections *connections);

void connections_clear(struct connections *connections);
