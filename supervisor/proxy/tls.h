/* How the proxy speaks TLS: to clients as the run's authority vouches for, and to real servers. */
#pragma once

#include <openssl/ssl.h>

#include "common/protocol/proxy.h"
#include "supervisor/proxy/authority.h"

struct tls {
	const struct authority *authority;
	SSL_CTX *for_clients, *for_servers;
};

/* Borrows authority. roots is PEM text. False if OpenSSL failed. */
MUST_CHECK bool tls_init(struct tls *tls, const struct authority *authority, const char *roots);
void tls_clear(struct tls *tls);

/* Each gives a session that has yet to shake hands, or NULL. Neither takes fd. The second fails
 * its handshake unless the server proves to be host. */
SSL *tls_accept(const struct tls *tls, int fd, const char *host);
SSL *tls_connect(const struct tls *tls, int fd, const char *host);

/* A context for tls_read_hello(), or NULL. */
SSL_CTX *tls_hello_reader(void);

/* What the first bytes from a client say. */
struct proxy_hello tls_read_hello(SSL_CTX *reader, const void *bytes, size_t size);
