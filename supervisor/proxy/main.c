/* limen-proxy: all of limen that speaks TLS. common/protocol/proxy.h says how it is used. It
 * confines itself before it reads a byte from the sandbox or a server. */
#include <signal.h>
#include <sys/resource.h>

#include "common/base/file.h"
#include "common/protocol/descriptors.h"
#include "supervisor/proxy/confine.h"
#include "supervisor/proxy/connection.h"

#define NO_OPENSSL "OpenSSL offers no P-256 keys or no TLS here"

/* limen always reads, so this waits only while it is stopped. */
static void send_report(const struct proxy_report *report)
{
	if (write(PROXY_CONTROL_FD, report, sizeof(*report)) < 0)
		_exit(EXIT_FAILURE);
}

static void on_control(evutil_socket_t fd, short events UNUSED, void *context)
{
	struct connections *connections = context;
	struct proxy_connection peer;
	int sockets[2];
	int r = descriptors_receive(fd, &peer, sizeof(peer), sockets, ARRAY_SIZE(sockets));

	if (r == 0) {
		connections_add(connections, &peer, sockets[0], sockets[1]);
	} else if (r == -EMFILE) {
		close_slot(&sockets[0]);
		send_report(&(struct proxy_report){ .id = peer.id, .type = REPORT_CLOSED });
	} else {
		event_del(event_base_get_running_event(connections->base));
		event_base_loopexit(connections->base,
				    &(struct timeval){ .tv_sec = PROXY_FLUSH_MS / 1000 });
		connections_stop(connections);
	}
}

static void serve(struct event_base *base, const struct proxy_setup *setup, const struct tls *tls)
{
	struct connections connections = { base, setup, tls, send_report, NULL, false };
	struct event *control = must_alloc(
		event_new(base, PROXY_CONTROL_FD, EV_READ | EV_PERSIST, on_control, &connections));

	event_add(control, NULL);
	event_base_dispatch(base);
	connections_clear(&connections);
	event_free(control);
}

static struct event_base *make_loop(void)
{
	struct event_config *config = must_alloc(event_config_new());
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	event_config_require_features(config, EV_FEATURE_ET);

	struct event_base *base = must_alloc(event_base_new_with_config(config));

	event_config_free(config);
	return base;
}

DEFINE_SLOT(struct event_base *, event_base_free)

static int serve_requests(struct error *err)
{
	AUTO(event_base_free_slot) struct event_base *base = make_loop();
	AUTO_FREE char *text = NULL;
	AUTO_JSON json_t *json = file_read_fd(PROXY_SETUP_FD, INT32_MAX, &text, NULL) == 0
					 ? json_loads(text, 0, NULL)
					 : NULL;
	AUTO(setup_clear) struct proxy_setup setup = { 0 };
	AUTO(authority_clear) struct authority authority = { 0 };
	AUTO(tls_clear) struct tls tls = { 0 };
	int r = setup_read(json, &setup, err);

	close(PROXY_SETUP_FD);
	if (r == 0 && !authority_init(&authority, &setup))
		r = fail(err, ENOTSUP, NO_OPENSSL);
	r = r ?: confine_self(err);
	if (r < 0)
		return r;

	AUTO_FREE char *certificate = authority_pem(&authority);

	/* Reading the roots takes longer than building the sandbox, so both go on at once. */
	if (write(PROXY_CONTROL_FD, certificate, strlen(certificate)) < 0)
		return fail_errno(err, errno, "cannot send its certificate");
	if (!tls_init(&tls, &authority, setup.roots))
		return fail(err, ENOTSUP, NO_OPENSSL);
	serve(base, &setup, &tls);
	return 0;
}

static int serve_names(struct error *err)
{
	static char bytes[PROXY_HELLO_LIMIT];
	SSL_CTX *reader = tls_hello_reader();
	int r = reader ? confine_self(err) : fail(err, ENOTSUP, NO_OPENSSL);

	for (ssize_t size; r == 0 && (size = read(PROXY_CONTROL_FD, bytes, sizeof(bytes))) > 0;) {
		struct proxy_hello hello = tls_read_hello(reader, bytes, size);

		if (write(PROXY_CONTROL_FD, &hello, sizeof(hello)) < 0)
			break;
	}
	SSL_CTX_free(reader);
	return r;
}

int main(int argc, char **argv)
{
	const char *role = argc == 2 ? argv[1] : "";
	struct error err = { 0 };
	int r;

	signal(SIGPIPE, SIG_IGN);
	/* The system's configuration still holds, as for any other program. */
	OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
	if (strcmp(role, "requests") == 0)
		r = serve_requests(&err);
	else if (strcmp(role, "names") == 0)
		r = serve_names(&err);
	else
		r = fail(&err, EINVAL, "only limen starts this program");
	if (r < 0)
		fprintf(stderr, PROXY_PROGRAM ": %s\n", err.text);
	return r < 0;
}
