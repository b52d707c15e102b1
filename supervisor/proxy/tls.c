#include "supervisor/proxy/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

static const unsigned char only_http_1[] = "\x08http/1.1";

DEFINE_SLOT(SSL *, SSL_free)

static int choose_protocol(SSL *session UNUSED, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned size, void *context UNUSED)
{
	return SSL_select_next_proto((unsigned char **)chosen, length, only_http_1,
				     sizeof(only_http_1) - 1, offered,
				     size) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_NOACK;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_security_level(context, 2);
	/* HTTP's own framing tells whether a message is whole. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
					     SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE |
					  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
					  SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_read_ahead(context, 1);
	return context;
}

/* A certificate that cannot be read is passed over, as in any other program's store. */
static void add_roots(X509_STORE *store, const char *text)
{
	BIO *input = must_alloc(BIO_new_mem_buf(text, -1));

	for (int left = -1; BIO_pending(input) > 0 && BIO_pending(input) != left;) {
		left = BIO_pending(input);

		X509 *root = PEM_read_bio_X509(input, NULL, NULL, NULL);

		if (root)
			X509_STORE_add_cert(store, root);
		X509_free(root);
	}
	BIO_free(input);
	ERR_clear_error();
}

bool tls_init(struct tls *tls, const struct authority *authority, const char *roots)
{
	*tls = (struct tls){ authority, new_context(TLS_server_method()),
			     new_context(TLS_client_method()) };
	if (!tls->for_clients || !tls->for_servers)
		return false;
	SSL_CTX_set_alpn_select_cb(tls->for_clients, choose_protocol, NULL);
	SSL_CTX_set_verify(tls->for_servers, SSL_VERIFY_PEER, NULL);
	add_roots(SSL_CTX_get_cert_store(tls->for_servers), roots);
	return SSL_CTX_set_alpn_protos(tls->for_servers, only_http_1, sizeof(only_http_1) - 1) == 0;
}

void tls_clear(struct tls *tls)
{
	SSL_CTX_free(tls->for_clients);
	SSL_CTX_free(tls->for_servers);
}

SSL *tls_accept(const struct tls *tls, int fd, const char *host)
{
	AUTO(SSL_free_slot) SSL *session = must_alloc(SSL_new(tls->for_clients));
	X509 *certificate = authority_issue(tls->authority, host);
	bool good = certificate && SSL_set_fd(session, fd) &&
		    SSL_use_cert_and_key(session, certificate, tls->authority->server_key, NULL, 1);

	X509_free(certificate);
	SSL_set_accept_state(session);
	return good ? TAKE(session) : NULL;
}

SSL *tls_connect(const struct tls *tls, int fd, const char *host)
{
	AUTO(SSL_free_slot) SSL *session = must_alloc(SSL_new(tls->for_servers));
	X509_VERIFY_PARAM *check = SSL_get0_param(session);
	struct in6_addr address;
	bool good = net_address_parse(host, &address)
			    ? X509_VERIFY_PARAM_set1_ip_asc(check, host)
			    : X509_VERIFY_PARAM_set1_host(check, host, 0) &&
				      SSL_set_tlsext_host_name(session, host);

	X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	SSL_set_connect_state(session);
	return good && SSL_set_fd(session, fd) ? TAKE(session) : NULL;
}

/* The extension is a list's length, then one entry: a type, a length and the name. */
static int on_hello(SSL *session, int *alert, void *context UNUSED)
{
	struct proxy_hello *hello = SSL_get_app_data(session);
	const unsigned char *list;
	size_t size;

	if (!SSL_client_hello_get0_ext(session, TLSEXT_TYPE_server_name, &list, &size)) {
		hello->state = HELLO_WHOLE;
	} else if (size > 5 && size - 5 < sizeof(hello->name) && list[0] == (size - 2) >> 8 &&
		   list[1] == (uint8_t)(size - 2) && list[2] == TLSEXT_NAMETYPE_host_name &&
		   list[3] == 0 && list[4] == size - 5 && !memchr(list + 5, '\0', size - 5)) {
		memcpy(hello->name, list + 5, size - 5);
		hello->state = HELLO_WHOLE;
	}
	*alert = SSL_AD_CLOSE_NOTIFY;
	return SSL_CLIENT_HELLO_ERROR;
}

/* This callback comes before OpenSSL looks at versions and ciphers, which are the real server's
 * business. */
SSL_CTX *tls_hello_reader(void)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());

	if (context)
		SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
	return context;
}

struct proxy_hello tls_read_hello(SSL_CTX *reader, const void *bytes, size_t size)
{
	struct proxy_hello hello = { .state = HELLO_MALFORMED };
	AUTO(SSL_free_slot) SSL *session = must_alloc(SSL_new(reader));
	BIO *input = must_alloc(BIO_new_mem_buf(bytes, (int)size));

	BIO_set_mem_eof_return(input, -1);
	SSL_set_bio(session, input, must_alloc(BIO_new(BIO_s_null())));
	SSL_set_app_data(session, &hello);
	ERR_clear_error();
	if (SSL_get_error(session, SSL_accept(session)) == SSL_ERROR_WANT_READ)
		hello.state = HELLO_PARTIAL;
	ERR_clear_error();
	return hello;
}
