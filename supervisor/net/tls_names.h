/* Many sites share one address, and a client picks among them by the name in its TLS greeting. So
 * the greeting is held back until that name has been judged. */
#pragma once

#include "supervisor/net/socket_pair.h"

/* Makes net->tls_names, before the command starts. *plan is the one in force, until net_stop(). */
MUST_CHECK int tls_names_start(struct net *net, const struct plan *const *plan, struct error *err);

/* Takes pair, and makes it a relay or refuses it. */
void tls_names_check(const struct socket_pair *pair);

/* What is still waiting becomes a relay, unless it is TLS. Accepts NULL. */
void tls_names_free(struct tls_names *names);
