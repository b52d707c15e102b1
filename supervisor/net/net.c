/* Sorts the sandbox's calls. Their addresses are untrusted and may change after we have read them,
 * which gains nothing: the namespace has no way out but the sockets that we connect ourselves. */
#include "supervisor/net/net.h"

#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <linux/sockios.h>

#include "supervisor/net/advice.h"
#include "supervisor/net/datagram.h"
#include "supervisor/net/dns.h"
#include "supervisor/net/opened.h"
#include "supervisor/net/proxy.h"
#include "supervisor/net/publish.h"
#include "supervisor/net/relay.h"
#include "supervisor/net/tcp.h"
#include "supervisor/net/tls_names.h"

enum {
	CONNECTION_LIMIT = 16384,
	DESCRIPTORS_EACH = 3, /* two once it is made; the rest are for dialling and the sensors */
	DESCRIPTORS_KEPT = 64,
};

static unsigned connection_limit(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	if (files.rlim_cur <= DESCRIPTORS_KEPT + DESCRIPTORS_EACH)
		return 1;
	return MIN((files.rlim_cur - DESCRIPTORS_KEPT) / DESCRIPTORS_EACH, CONNECTION_LIMIT);
}

static ino_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) < 0 ? 0 : status.st_ino;
}

static int isolate(struct net *net, int namespace_fd, struct error *err)
{
	int result = inside_open(&net->inside, namespace_fd, err);

	if (result == 0)
		result = names_new(net->base, &net->names, err);
	if (result == 0)
		result = relays_new(net->base, net->audit, &net->relays, err);
	if (result == 0 && net->policy->mode == NETWORK_FILTER)
		result = proxy_from_environment(&net->proxy, err);
	if (result < 0)
		return result;
	if (net->proxy)
		net->proxy_name = names_get(net->names, net->proxy->host);
	net->sandbox_namespace = inode_of(namespace_fd);
	net->connection_limit = connection_limit();
	net->datagrams = datagrams_new(net);
	net->dns = dns_new(net);
	net->tcp = tcp_new(net);
	return publisher_start(net, err);
}

int net_start(struct event_base *base, const struct plan *plan, struct audit *audit,
	      int namespace_fd, struct net **ret, struct error *err)
{
	struct net *net = xcalloc(1, sizeof(*net));
	struct stat host = { 0 };

	stat("/proc/self/ns/net", &host);
	*net = (struct net){
		.base = base,
		.policy = &plan->net,
		.audit = audit,
		.host_namespace = host.st_ino,
		.sandbox_namespace = host.st_ino,
	};

	int result = plan->net.mode == NETWORK_ON ? 0 : isolate(net, namespace_fd, err);

	if (result < 0) {
		net_stop(net);
		return result;
	}
	*ret = net;
	return 0;
}

void net_stop(struct net *net)
{
	if (!net)
		return;
	publisher_free(net->publisher);
	tcp_free(net->tcp);
	tls_names_free(net->tls_names);
	opened_free(net->opened);
	dns_free(net->dns);
	datagrams_free(net->datagrams);
	relays_free(net->relays);
	names_free(net->names);
	proxy_free(net->proxy);
	if (net->policy->mode != NETWORK_ON)
		inside_close(&net->inside);
	free(net->answered.items);
	free(net);
}

/* False for a socket in a namespace that a program made for itself, as a nested sandbox does. */
static bool is_ours(const struct net *net, int fd)
{
	AUTO_CLOSE int namespace = ioctl(fd, SIOCGSKNS);

	if (namespace >= 0)
		return inode_of(namespace) == net->sandbox_namespace;
	/* We have the right to ask about every namespace but the host's. */
	return errno != EPERM || net->sandbox_namespace == net->host_namespace;
}

static bool is_tcp(int fd)
{
	int protocol = socket_get(fd, SOL_SOCKET, SO_PROTOCOL);

	return protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
}

/* False if the kernel would reject the address, or ignore it because the socket is in use. */
static bool would_connect(const struct net_call *call, int fd)
{
	struct tcp_info info = { 0 };
	socklen_t size = sizeof(info);

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
	return info.tcpi_state == TCP_CLOSE &&
	       socket_get(fd, SOL_SOCKET, SO_DOMAIN) == call->address.ss_family;
}

/* may_serve is false for a socket that is known not to be TCP. */
static void log_bind(struct net *net, const struct net_call *call, bool may_serve)
{
	struct endpoint local = endpoint_from_sockaddr(&call->address);
	const struct net_port *published = net_find_port(net->policy->published.items,
							 net->policy->published.count, local.port);
	struct judgement judgement = {
		.verdict = VERDICT_ALLOWED,
		.rule = published ? published->rule : net->policy->mode_rule,
	};
	char target[NET_TARGET_SIZE];

	/* Clients bind to port 0 too, and no rule could name it. */
	if (local.port == 0)
		return;
	if (may_serve && !published && net->policy->mode != NETWORK_ON)
		advice_note_unpublished(net, local.port);
	endpoint_format(&local, target);
	net_log(net, OP_LISTEN, target, judgement, call->program);
}

/* Logs a call that we take no part in. */
static void observe(struct net *net, const struct net_call *call)
{
	struct endpoint wanted = endpoint_from_sockaddr(&call->address);
	bool stays_inside =
		net->policy->mode != NETWORK_ON &&
		(net_address_is_loopback(&wanted.address) || inside_owns(&wanted.address));
	struct destination to;

	if (call->kind == NET_CALL_BIND) {
		log_bind(net, call, true);
		return;
	}
	/* glibc connects to port 0 to sort addresses. */
	if (stays_inside || (call->kind == NET_CALL_CONNECT && wanted.port == 0))
		return;
	net_describe(net, &wanted, &to);

	bool datagram = call->kind == NET_CALL_SEND && net->policy->mode != NETWORK_ON;

	net_log(net, OP_CONNECT, to.target,
		(datagram ? net_judge_datagram : net_judge_host)(net->policy, to.host, wanted.port),
		call->program);
}

/* True if the call has been handed on, with its trap and perhaps with fd. */
static bool dispatch(struct net *net, const struct net_call *call, int *fd)
{
	if (call->kind == NET_CALL_BIND) {
		log_bind(net, call, is_tcp(*fd));
		return false;
	}

	bool tcp = is_tcp(*fd);

	if (tcp && !would_connect(call, *fd))
		return false;
	if (net->policy->mode == NETWORK_ON) {
		/* Connecting a UDP socket sends nothing, and glibc does it for every lookup. */
		if (tcp || call->kind == NET_CALL_SEND)
			observe(net, call);
		return false;
	}
	if (tcp)
		tcp_handle(net->tcp, call, take_fd(fd));
	else
		datagrams_handle(net->datagrams, call, *fd);
	return true;
}

void net_handle(struct net *net, const struct net_call *call)
{
	if (!call->trap) {
		observe(net, call);
		return;
	}

	AUTO_CLOSE int fd = trap_borrow_fd(call->trap, call->fd);
	int family = fd < 0 ? -1 : socket_get(fd, SOL_SOCKET, SO_DOMAIN);

	if ((family == AF_INET || family == AF_INET6) && is_ours(net, fd)) {
		if (dispatch(net, call, &fd))
			return;
	} else if (fd < 0 && fd != -EBADF && trap_is_waiting(call->trap)) {
		audit_blind_spot(net->audit, "network calls whose socket could not be examined");
		observe(net, call);
	}
	/* Our copy must not keep the socket open once the caller has closed it. */
	close_slot(&fd);
	trap_continue(call->trap);
}
