/* The run's certificate authority. Its key is made here and never leaves this process. */
#pragma once

#include <openssl/x509.h>

#include "supervisor/proxy/setup.h"

struct authority {
	EVP_PKEY *key, *server_key;
	X509 *certificate;
	time_t from, until;
};

/* Makes one that is good only for the hosts of the set-up's rules. False if OpenSSL failed. */
MUST_CHECK bool authority_init(struct authority *authority, const struct proxy_setup *setup);
void authority_clear(struct authority *authority);

/* The caller frees it. */
NEVER_NULL char *authority_pem(const struct authority *authority);

/* A certificate for server_key under a name or address, which the caller frees; or NULL. */
X509 *authority_issue(const struct authority *authority, const char *host);
