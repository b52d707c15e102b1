#include "supervisor/net/outbound.h"

#include "supervisor/net/proxy.h"

/* A host behind a proxy may have no working resolver, so its answer is not awaited for long. */
static const struct timeval proxied_lookup_time = { .tv_sec = 1 };
static const struct timeval proxy_reply_time = { .tv_sec = 120 };

struct outbound {
	struct net *net;
	const struct destination *to;
	program_id program;
	bool proxied, logged, connected;
	dial_done *done;
	void *context;

	/* What is being waited for. */
	struct event *event;
	struct name *name;
	struct name_waiter waiter;
	struct dial *dial;

	int proxy_fd;
	struct endpoint proxy_endpoint;
	struct proxy_reply *reply;
};

static void log_verdict(struct outbound *outbound, struct judgement judgement)
{
	net_log(outbound->net, OP_CONNECT, outbound->to->target, judgement, outbound->program);
	outbound->logged = true;
}

static const struct net_policy *policy_of(const struct outbound *outbound)
{
	return outbound->to->once ?: outbound->net->policy;
}

static struct judgement judge_by_host(const struct outbound *outbound)
{
	return net_judge_host(policy_of(outbound), outbound->to->host, outbound->to->endpoint.port);
}

static void stop_waiting(struct outbound *outbound)
{
	if (outbound->event)
		event_free(TAKE(outbound->event));
	names_cancel(outbound->name, &outbound->waiter);
}

void outbound_cancel(struct outbound *outbound)
{
	if (!outbound)
		return;
	if (!outbound->logged)
		log_verdict(outbound, judge_by_host(outbound));
	if (!outbound->connected)
		audit_failure(outbound->net->audit, outbound->program, outbound->to->target);
	stop_waiting(outbound);
	dial_cancel(outbound->dial);
	close_slot(&outbound->proxy_fd);
	free(outbound->reply);
	free(outbound);
}

static void conclude(struct outbound *outbound, int fd, struct endpoint reached)
{
	dial_done *done = outbound->done;
	void *context = outbound->context;

	outbound->connected = fd >= 0;
	outbound_cancel(outbound);
	done(context, fd, &reached);
}

static void give_up(struct outbound *outbound, int failure)
{
	conclude(outbound, failure, (struct endpoint){ 0 });
}

static void await(struct outbound *outbound, int fd, short events, event_callback_fn callback,
		  const struct timeval *limit)
{
	stop_waiting(outbound);
	outbound->event =
		must_alloc(event_new(outbound->net->base, fd, events, callback, outbound));
	event_add(outbound->event, limit);
}

static void resolve(struct outbound *outbound, struct name *name, void (*done)(void *))
{
	outbound->name = name;
	outbound->waiter = (struct name_waiter){ .done = done, .context = outbound };
	names_resolve(outbound->net->names, name, &outbound->waiter);
}

/* The program only sees a refusal, so the record has to say that it was the proxy's. */
static void proxy_failed(struct outbound *outbound, const char *what)
{
	audit_blind_spot(outbound->net->audit, what);
	outbound->net->proxy_trouble = what;
	give_up(outbound, -ECONNREFUSED);
}

static void on_proxy_reply(evutil_socket_t fd, short events, void *context)
{
	struct outbound *outbound = context;
	int status = events & EV_READ ? proxy_read_reply(fd, outbound->reply) : -ETIMEDOUT;

	if (status / 100 == 2)
		conclude(outbound, take_fd(&outbound->proxy_fd), outbound->proxy_endpoint);
	else if (status == 407)
		proxy_failed(outbound,
			     "connections for which HTTPS_PROXY lacked the right password");
	else if (status != -EAGAIN)
		proxy_failed(outbound, "connections that the proxy in HTTPS_PROXY did not make");
}

static void on_proxy_dialled(void *context, int fd, const struct endpoint *reached)
{
	struct outbound *outbound = context;
	AUTO_FREE char *request = proxy_request(outbound->net->proxy, outbound->to->target);
	ssize_t size = strlen(request);

	outbound->dial = NULL;
	outbound->proxy_fd = fd;
	outbound->proxy_endpoint = *reached;
	if (fd < 0 || send(fd, request, size, MSG_NOSIGNAL) != size) {
		proxy_failed(outbound, "connections that could not reach the proxy in HTTPS_PROXY");
		return;
	}
	outbound->reply = xcalloc(1, sizeof(*outbound->reply));
	await(outbound, fd, EV_READ | EV_PERSIST, on_proxy_reply, &proxy_reply_time);
}

static void on_proxy_resolved(void *context)
{
	struct outbound *outbound = context;

	outbound->dial = dial_start(outbound->net->base, NULL, &outbound->name->addresses,
				    outbound->net->proxy->port, on_proxy_dialled, outbound);
}

static void on_dialled(void *context, int fd, const struct endpoint *reached)
{
	struct outbound *outbound = context;

	outbound->dial = NULL;
	conclude(outbound, fd, *reached);
}

static void proceed(struct outbound *outbound, struct judgement judgement,
		    const struct addresses *addresses)
{
	struct net *net = outbound->net;

	stop_waiting(outbound);
	log_verdict(outbound, judgement);
	if (judgement.verdict != VERDICT_ALLOWED)
		give_up(outbound, -EACCES);
	else if (outbound->proxied)
		resolve(outbound, net->proxy_name, on_proxy_resolved);
	else
		outbound->dial = dial_start(net->base, NULL, addresses, outbound->to->endpoint.port,
					    on_dialled, outbound);
}

/* Exactly the addresses that were judged are dialled, so a second answer cannot change them. A
 * proxy chooses its own, so there every one has to pass. */
static void on_resolved(void *context)
{
	struct outbound *outbound = context;
	const struct name *name = outbound->to->name;
	struct judgement allowed = judge_by_host(outbound), denied = { 0 };
	struct addresses usable = { 0 };

	for (unsigned i = 0; i < name->addresses.count; i++) {
		const struct in6_addr *address = &name->addresses.items[i];
		struct judgement judgement = net_judge_resolved(
			policy_of(outbound), name->text, address, outbound->to->endpoint.port);

		if (judgement.verdict != VERDICT_ALLOWED) {
			denied = judgement;
			continue;
		}
		if (usable.count == 0)
			allowed = judgement;
		usable.items[usable.count++] = *address;
	}

	bool refuse = denied.verdict == VERDICT_DENIED && (usable.count == 0 || outbound->proxied);

	proceed(outbound, refuse ? denied : allowed, &usable);
}

static void on_slow_lookup(evutil_socket_t fd, short events, void *context)
{
	(void)fd, (void)events;
	on_resolved(context);
}

static void begin(evutil_socket_t fd, short events, void *context)
{
	struct outbound *outbound = context;
	const struct in6_addr *address = &outbound->to->endpoint.address;
	struct addresses numeric = { { *address }, 1 };

	(void)fd, (void)events;
	if (outbound->to->name) {
		if (outbound->proxied)
			await(outbound, -1, 0, on_slow_lookup, &proxied_lookup_time);
		resolve(outbound, outbound->to->name, on_resolved);
		return;
	}
	if (net_address_is_loopback(address))
		numeric = addresses_of_loopback(address);
	proceed(outbound, judge_by_host(outbound), &numeric);
}

struct outbound *outbound_start(struct net *net, const struct destination *to, program_id program,
				dial_done *done, void *context)
{
	struct outbound *outbound = xcalloc(1, sizeof(*outbound));

	*outbound = (struct outbound){
		.net = net,
		.to = to,
		.program = program,
		.proxied = proxy_serves(net->proxy, to->host, to->endpoint.port),
		.done = done,
		.context = context,
		.event = must_alloc(evtimer_new(net->base, begin, outbound)),
		.proxy_fd = -1,
	};
	event_active(outbound->event, EV_TIMEOUT, 0);
	return outbound;
}
