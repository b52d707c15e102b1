/* The bytes are only peeked at, and a limen-proxy reads them. That one holds no secret, starts with
 * the first TLS connection, and is started again if it dies. But where the run can write limen's
 * own folder, it starts before the command or not at all. */
#include "supervisor/net/tls_names.h"

#include <utlist.h>

#include "common/base/path.h"
#include "policy/judge/requests.h"
#include "supervisor/net/proxy_process.h"
#include "supervisor/net/relay.h"
#include "supervisor/sandbox/helpers.h"

#define UNCHECKED "TLS connections refused because limen-proxy could not read their name"

struct waiting {
	struct socket_pair pair;
	struct event *client, *server;
	ssize_t seen; /* bytes, which were too few */
	struct waiting **list, *prev, *next;
};

struct tls_names {
	const struct plan *const *plan;
	struct proxy_process reader;
	struct event *answer;
	struct waiting *silent, *queue; /* the first in the queue is being asked about */
	bool asking;
};

static void move_to(struct waiting *waiting, struct waiting **list)
{
	if (waiting->list)
		DL_DELETE(*waiting->list, waiting);
	waiting->list = list;
	if (list)
		DL_APPEND(*list, waiting);
}

static void conclude(struct waiting *waiting, bool allowed)
{
	struct socket_pair *pair = &waiting->pair;
	struct traffic label = socket_pair_label(pair);

	/* A rule against it may have come while it waited. */
	allowed = allowed && !net_is_forbidden(pair->net->policy, pair->host, pair->port);
	move_to(waiting, NULL);
	event_free(waiting->client);
	event_free(waiting->server);
	if (waiting->seen)
		socket_set(pair->inside, SOL_SOCKET, SO_RCVLOWAT, 1);
	if (allowed)
		relays_add(pair->net->relays, take_fd(&pair->inside), take_fd(&pair->outside),
			   &label);
	socket_pair_clear(pair);
	free(waiting);
}

static void wait_for_more(struct waiting *waiting, ssize_t seen)
{
	waiting->seen = seen;
	socket_set(waiting->pair.inside, SOL_SOCKET, SO_RCVLOWAT, (int)seen + 1);
	event_add(waiting->client, NULL);
	move_to(waiting, &waiting->pair.net->tls_names->silent);
}

static void refuse_unreadable(struct waiting *waiting)
{
	const struct socket_pair *pair = &waiting->pair;

	net_log(pair->net, OP_CONNECT, pair->target,
		(struct judgement){ VERDICT_DENIED, LEVEL_NOTICE, pair->net->policy->mode_rule,
				    "a TLS greeting whose name cannot be read" },
		pair->program);
	conclude(waiting, false);
}

static void judge_name(struct waiting *waiting, const char *given)
{
	const struct socket_pair *pair = &waiting->pair;
	AUTO_FREE char *name = net_name_fold(given);
	char target[NET_TARGET_SIZE];
	struct in6_addr address;

	/* Some clients leave the port on the name. */
	if (!name[0] || strcmp(name, pair->host) == 0 || strcmp(name, pair->target) == 0)
		return conclude(waiting, true);
	if (!net_name_is_valid(name) && !net_address_parse(name, &address))
		return refuse_unreadable(waiting);

	struct judgement judgement =
		web_judge_tls_name(pair->net->policy, pair->host, pair->port, name);

	/* Allowed names are logged too, so that `tighten` keeps them. */
	net_target_format(name, pair->port, target);
	if (judgement.verdict != VERDICT_NONE)
		net_log(pair->net, OP_CONNECT, target, judgement, pair->program);
	conclude(waiting, judgement.verdict != VERDICT_DENIED);
}

static void stop_reader(struct tls_names *names)
{
	if (names->answer)
		event_free(TAKE(names->answer));
	proxy_process_stop(&names->reader);
}

static void fail_first(struct tls_names *names)
{
	struct net *net = names->queue->pair.net;

	audit_blind_spot(net->audit, UNCHECKED);
	net->proxy_trouble = UNCHECKED;
	conclude(names->queue, false);
}

static void ask_next(struct tls_names *names);

static void on_answer(evutil_socket_t fd, short events UNUSED, void *context)
{
	struct tls_names *names = context;
	struct waiting *asked = names->asking ? names->queue : NULL;
	struct proxy_hello hello;

	names->asking = false;
	if (recv(fd, &hello, sizeof(hello), MSG_DONTWAIT) != sizeof(hello) || !asked) {
		stop_reader(names);
		if (asked)
			fail_first(names);
	} else if (hello.state == HELLO_WHOLE) {
		hello.name[sizeof(hello.name) - 1] = '\0';
		judge_name(asked, hello.name);
	} else if (hello.state == HELLO_PARTIAL && asked->seen < PROXY_HELLO_LIMIT) {
		wait_for_more(asked, asked->seen);
	} else {
		refuse_unreadable(asked);
	}
	ask_next(names);
}

static bool run_could_replace_reader(const struct plan *plan)
{
	AUTO_FREE char *folder = NULL;
	struct error ignored = { 0 };

	if (helpers_locate(&folder, &ignored) < 0)
		return true;
	/* It may also rename a folder on the way. */
	for (AUTO_FREE char *path = path_join(folder, PROXY_PROGRAM);; path_climb(&path)) {
		if (plan_region(plan, path)->right == RIGHT_WRITE)
			return true;
		if (!path[1])
			return false;
	}
}

static int start_reader(struct tls_names *names, struct event_base *base, struct error *err)
{
	int r = proxy_process_start(&names->reader, "names", -1, err);

	if (r < 0)
		return r;
	names->answer = must_alloc(
		event_new(base, names->reader.control, EV_READ | EV_PERSIST, on_answer, names));
	event_add(names->answer, NULL);
	return 0;
}

static bool has_reader(struct tls_names *names, struct event_base *base)
{
	struct error ignored = { 0 };

	return names->answer || (!run_could_replace_reader(*names->plan) &&
				 start_reader(names, base, &ignored) == 0);
}

int tls_names_start(struct net *net, const struct plan *const *plan, struct error *err)
{
	net->tls_names = xcalloc(1, sizeof(*net->tls_names));
	net->tls_names->plan = plan;
	return run_could_replace_reader(*plan) ? start_reader(net->tls_names, net->base, err) : 0;
}

static void ask_next(struct tls_names *names)
{
	while (names->queue && !names->asking) {
		struct waiting *first = names->queue;
		char bytes[PROXY_HELLO_LIMIT];
		ssize_t size = recv(first->pair.inside, bytes, sizeof(bytes), MSG_PEEK);

		/* If it woke us with nothing new, the client has gone. */
		if (size <= first->seen) {
			conclude(first, false);
			continue;
		}
		first->seen = size;
		names->asking = has_reader(names, first->pair.net->base) &&
				send(names->reader.control, bytes, size,
				     MSG_DONTWAIT | MSG_NOSIGNAL) == size;
		if (!names->asking) {
			stop_reader(names);
			fail_first(names);
		}
	}
}

/* How many of the first two bytes have come, if those are a TLS handshake's or alert's; else 0. */
static ssize_t peek_for_tls(int fd)
{
	unsigned char start[2] = { 0, 3 };
	ssize_t size = recv(fd, start, sizeof(start), MSG_PEEK);

	return size > 0 && (start[0] == 22 || start[0] == 21) && start[1] == 3 ? size : 0;
}

static void on_client(evutil_socket_t fd, short events UNUSED, void *context)
{
	struct waiting *waiting = context;
	struct tls_names *names = waiting->pair.net->tls_names;
	ssize_t size = peek_for_tls(fd);

	if (size == 0 || (size == 1 && waiting->seen))
		return conclude(waiting, true);
	if (size == 1)
		return wait_for_more(waiting, size);
	event_del(waiting->server);
	move_to(waiting, &names->queue);
	ask_next(names);
}

/* In TLS the client speaks first. */
static void on_server(evutil_socket_t fd UNUSED, short events UNUSED, void *context)
{
	conclude(context, true);
}

void tls_names_check(const struct socket_pair *pair)
{
	struct waiting *waiting = xcalloc(1, sizeof(*waiting));
	struct net *net = pair->net;

	waiting->pair = *pair;
	waiting->client =
		must_alloc(event_new(net->base, pair->inside, EV_READ, on_client, waiting));
	waiting->server =
		must_alloc(event_new(net->base, pair->outside, EV_READ, on_server, waiting));
	/* Without a filter it is a port of the host's loopback, where names mean nothing. */
	if (!net->tls_names)
		return conclude(waiting, true);
	move_to(waiting, &net->tls_names->silent);
	event_add(waiting->client, NULL);
	event_add(waiting->server, NULL);
}

void tls_names_free(struct tls_names *names)
{
	if (!names)
		return;
	while (names->silent)
		conclude(names->silent, !peek_for_tls(names->silent->pair.inside));
	while (names->queue)
		conclude(names->queue, false);
	stop_reader(names);
	free(names);
}
