/* The proxy reads the sandbox's bytes, so its reports are checked like those. We keep both sockets
 * too, to end a connection whatever becomes of the proxy. */
#include "supervisor/net/opened.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "common/base/clock.h"
#include "common/protocol/descriptors.h"
#include "policy/judge/requests.h"
#include "supervisor/record/requests.h"

#define STOPPED "connections refused because limen-proxy had stopped"
#define DISTRUSTED                                                                                 \
	"TLS handshakes that a program gave up; it may not read SSL_CERT_FILE, or need HTTP/2"

enum {
	KEEPALIVE_SECONDS = 60,
	REPORTS_A_TURN = 32,
};

struct entry {
	uint64_t id;
	struct socket_pair pair;
	UT_hash_handle hh;
};

struct opened {
	struct net *net;
	struct proxy_process *process;
	struct strings names; /* of the secrets */
	struct event *readable, *writable;
	struct entry *entries,
		*unsent; /* in order; from the latter on, the proxy has yet to hear */
	uint64_t last_id;
	bool ending;
};

static void deny(const struct socket_pair *pair, const char *target, const char *reason)
{
	const struct net_policy *policy = pair->net->policy;
	const struct web_rule *rule = web_find_limit(&policy->web, pair->host)
					      ?: web_find_opener(policy, pair->host, pair->port);

	net_log(pair->net, OP_CONNECT, target,
		(struct judgement){ VERDICT_DENIED, LEVEL_NOTICE,
				    rule ? rule->rule : policy->mode_rule, reason },
		pair->program);
}

static void forget(struct opened *opened, struct entry *entry)
{
	if (opened->unsent == entry)
		opened->unsent = entry->hh.next;
	HASH_DEL(opened->entries, entry);
	socket_pair_clear(&entry->pair);
	free(entry);
}

static void log_request(const struct opened *opened, const struct socket_pair *pair,
			const struct proxy_report *report)
{
	AUTO(strings_clear) struct strings secrets = { 0 };
	/* In this form, policy/advice/permit.c makes a rule of it. */
	AUTO_FREE char *target =
		report->refusal == REFUSAL_RULE
			? xasprintf("%s %s %s", pair->target, report->method, report->path)
			: xstrdup(pair->target);

	if (report->refusal)
		deny(pair, target, proxy_refusals[report->refusal].reason);
	for (size_t i = 0; i < opened->names.count; i++)
		if (report->secrets >> i & 1)
			strings_add(&secrets, opened->names.items[i]);
	if (report->method[0])
		audit_request(opened->net->audit,
			      &(struct request){ pair->host, pair->port, report->method,
						 report->path, report->status,
						 report->refusal ? VERDICT_DENIED : VERDICT_ALLOWED,
						 &secrets, pair->program });
}

static void take_report(struct opened *opened, struct proxy_report *report)
{
	struct entry *entry;

	HASH_FIND(hh, opened->entries, &report->id, sizeof(report->id), entry);
	if (!entry || (unsigned)report->refusal >= REFUSAL_COUNT)
		return;
	report->method[sizeof(report->method) - 1] = '\0';
	report->path[sizeof(report->path) - 1] = '\0';
	if (report->type == REPORT_REQUEST) {
		log_request(opened, &entry->pair, report);
	} else if (report->type == REPORT_DISTRUSTED) {
		audit_blind_spot(opened->net->audit, DISTRUSTED);
		opened->net->proxy_trouble = DISTRUSTED;
	} else {
		struct traffic traffic = socket_pair_label(&entry->pair);

		traffic.sent = report->sent;
		traffic.received = report->received;
		audit_traffic(opened->net->audit, &traffic);
		close_slot(&entry->pair.inside);
		close_slot(&entry->pair.outside);
		forget(opened, entry);
	}
}

static void lose_proxy(struct opened *opened)
{
	if (!opened->ending || opened->entries) {
		audit_blind_spot(opened->net->audit, "requests under way when limen-proxy stopped");
		opened->net->proxy_trouble = STOPPED;
	}
	event_del(opened->readable);
	event_del(opened->writable);
	proxy_process_stop(opened->process);
	while (opened->entries)
		forget(opened, opened->entries);
}

static void on_readable(evutil_socket_t fd, short events UNUSED, void *context)
{
	for (int i = 0; i < REPORTS_A_TURN; i++) {
		struct proxy_report report;
		ssize_t size = recv(fd, &report, sizeof(report), 0);

		if (size < 0 && errno == EAGAIN)
			return;
		if (size < 0 && errno == ECONNRESET) /* comes ahead of its last reports */
			continue;
		if (size != sizeof(report))
			return lose_proxy(context);
		take_report(context, &report);
	}
}

static void on_writable(evutil_socket_t fd, short events UNUSED, void *context)
{
	struct opened *opened = context;

	while (opened->unsent) {
		struct entry *entry = opened->unsent;
		struct proxy_connection peer = { entry->id, .port = entry->pair.port };

		memcpy(peer.host, entry->pair.host, sizeof(peer.host));

		int r = descriptors_send(fd, &peer, sizeof(peer),
					 (int[]){ entry->pair.inside, entry->pair.outside }, 2);

		if (r == -EAGAIN) {
			event_add(opened->writable, NULL);
			return;
		}
		opened->unsent = entry->hh.next;
		if (r < 0) {
			deny(&entry->pair, entry->pair.target, "limen-proxy could not take it");
			forget(opened, entry);
		}
	}
}

void opened_add(struct opened *opened, struct socket_pair *pair, const struct web_rule *opener)
{
	if (!opened || !opened->process->pid) {
		deny(pair, pair->target, "limen-proxy had stopped");
		return socket_pair_clear(pair);
	}

	struct entry *entry = xcalloc(1, sizeof(*entry));

	*entry = (struct entry){ ++opened->last_id, *pair, .hh = { 0 } };
	if (opener->pattern.kind == NET_NAME) /* localhost was dialled as an address */
		memcpy(entry->pair.host, opener->pattern.name, sizeof(entry->pair.host));
	socket_set(pair->inside, IPPROTO_TCP, TCP_NODELAY, 1);
	socket_set(pair->outside, IPPROTO_TCP, TCP_NODELAY, 1);
	socket_set(pair->outside, SOL_SOCKET, SO_KEEPALIVE, 1);
	socket_set(pair->outside, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	HASH_ADD(hh, opened->entries, id, sizeof(entry->id), entry);
	opened->unsent = opened->unsent ?: entry;
	on_writable(opened->process->control, 0, opened);
}

void opened_start(struct net *net, struct proxy_process *process, const struct proxy_plan *plan)
{
	struct opened *opened = net->opened = xcalloc(1, sizeof(*opened));
	int fd = process->control;

	opened->net = net;
	opened->process = process;
	VEC_EACH(secret, &plan->secrets)
		strings_add(&opened->names, secret->name);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	opened->readable =
		must_alloc(event_new(net->base, fd, EV_READ | EV_PERSIST, on_readable, opened));
	opened->writable = must_alloc(event_new(net->base, fd, EV_WRITE, on_writable, opened));
	event_add(opened->readable, NULL);
}

void opened_cut(struct opened *opened, bool (*test)(void *context, const char *target),
		void *context)
{
	for (struct entry *entry = opened ? opened->entries : NULL; entry; entry = entry->hh.next) {
		if (test(context, entry->pair.target) || test(context, entry->pair.address)) {
			shutdown(entry->pair.outside, SHUT_RDWR);
			shutdown(entry->pair.inside, SHUT_RDWR);
		}
	}
}

void opened_free(struct opened *opened)
{
	if (!opened)
		return;

	const struct proxy_process *process = opened->process;
	int64_t deadline = (int64_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_MS) + PROXY_FLUSH_MS + 500;

	opened->ending = true;
	if (process->pid)
		shutdown(process->control, SHUT_WR);
	while (opened->entries) {
		int64_t left = deadline - (int64_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);

		if (left > 0 && poll(&(struct pollfd){ process->control, POLLIN, 0 }, 1, left) != 0)
			on_readable(process->control, 0, opened);
		else
			lose_proxy(opened);
	}
	event_free(opened->readable);
	event_free(opened->writable);
	strings_clear(&opened->names);
	free(opened);
}
