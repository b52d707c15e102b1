#include "supervisor/sense/socket_calls.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <sys/un.h>

#include "supervisor/call/proc.h"
#include "supervisor/net/endpoint.h"
#include "supervisor/net/families.h"
#include "supervisor/net/reconnect.h"

void socket_call_log_unread(const struct plan *plan, struct audit *audit, program_id program)
{
	audit_access(audit, &(struct access){ .op = OP_CONNECT,
					      .target = "@unreadable-address",
					      .judgement = { .verdict = VERDICT_DENIED,
							     .level = LEVEL_NOTICE,
							     .rule = plan->net.mode_rule },
					      .program = program });
}

/* Returns the -errno to refuse the call with, or 0. Clears *trap if it has answered it. */
static int observe_unix(const struct call_context *cx, struct abstract_sockets *abstract,
			const struct trap **trap)
{
	const struct call *call = cx->call;
	const char *bytes = ((const struct sockaddr_un *)&call->address)->sun_path;
	size_t size = call->address_length - offsetof(struct sockaddr_un, sun_path);
	bool binds = call->kind == KIND_BIND;
	struct answer answer;

	if (size == 0)
		return 0;
	if (bytes[0] == '\0') {
		abstract_observe(cx, abstract, bytes + 1, size - 1);
		return 0;
	}

	AUTO_FREE char *name = xstrndup(bytes, size);

	examine(cx,
		&(struct question){ .op = binds ? OP_LISTEN : OP_CONNECT,
				    .intent = binds ? INTENT_EXCLUSIVE : INTENT_USE,
				    .end = binds ? WALK_NOFOLLOW : WALK_FOLLOW,
				    .path = { call->path.base, name },
				    .finished = call->finished,
				    .error = call->error },
		&answer);
	answer_record(cx, &answer);
	if (answer.outcome == WALK_RESOLVED && binds)
		files_will_change(cx->files, answer.walk.path, false);
	if (binds)
		return 0;
	if (cx->caller && (answer.outcome == WALK_UNKNOWN || answer.outcome == WALK_UNREAD)) {
		socket_call_log_unread(cx->plan, cx->audit, cx->program);
		return -EACCES;
	}
	if (*trap && call->kind == KIND_CONNECT && answer.outcome == WALK_RESOLVED &&
	    reconnect_if_replaced(cx->plan, *trap, call->socket, answer.walk.path,
				  answer.walk.file.device, answer.walk.file.inode))
		*trap = NULL;
	/* A socket that is hidden fails by itself, and should say no more than that it is missing.
	 */
	return answer.access.judgement.verdict == VERDICT_DENIED &&
			       answer.walk.presence >= PRESENCE_FILE
		       ? -EACCES
		       : 0;
}

/* An IPv4 datagram socket sends to an AF_UNSPEC address as if it were AF_INET. */
static bool sends_to_unspecified_ipv4(const struct call_context *cx)
{
	const struct call *call = cx->call;

	if (call->address.ss_family != AF_UNSPEC || call->kind < KIND_SENDTO || !cx->caller)
		return false;

	AUTO_CLOSE int fd = trap_borrow_fd(cx->caller, call->socket);

	return socket_get(fd, SOL_SOCKET, SO_DOMAIN) == AF_INET &&
	       socket_get(fd, SOL_SOCKET, SO_TYPE) != SOCK_STREAM;
}

int socket_call_observe(const struct call_context *cx, struct net *net,
			struct abstract_sockets *abstract, const struct trap *trap)
{
	const struct call *call = cx->call;
	sa_family_t family = call->address.ss_family;

	if (family == AF_INET || family == AF_INET6 || sends_to_unspecified_ipv4(cx)) {
		struct net_call internet = { .kind = call->kind == KIND_CONNECT ? NET_CALL_CONNECT
						     : call->kind == KIND_BIND	? NET_CALL_BIND
										: NET_CALL_SEND,
					     .program = cx->program,
					     .fd = call->socket,
					     .address = call->address,
					     .trap = trap };

		internet.address.ss_family = family ?: AF_INET;
		net_handle(net, &internet);
		return 0;
	}

	int refusal = family == AF_UNIX ? observe_unix(cx, abstract, &trap) : 0;

	/* The socket itself may have been made outside, and passed in. */
	if (call->kind != KIND_BIND && cx->caller &&
	    !family_admit(&cx->plan->net, cx->audit, family, cx->program))
		refusal = -EACCES;
	if (trap && refusal)
		trap_return(trap, refusal);
	else if (trap)
		trap_continue(trap);
	return refusal;
}

/* Lowers its case, and drops a last dot. An address in any of its spellings is no name. */
static bool make_host_name(char *name, size_t length)
{
	name[length - (name[length - 1] == '.')] = '\0';
	for (char *at = name; *at; at++)
		if (!isgraph((unsigned char)(*at = (char)tolower((unsigned char)*at))))
			return false;
	return name[0] && !strchr(name, ':') && !inet_aton(name, &(struct in_addr){ 0 });
}

void socket_call_take_news(struct audit *audit, program_id program,
			   const struct trapped_call *trapped)
{
	uint64_t length = trapped->arguments[2];
	char name[NET_NAME_SIZE], target[NET_TARGET_SIZE];
	struct decoded_call decoded;
	const struct sockaddr_storage *address = &decoded.call.address;

	if (length >= sizeof(name) ||
	    (length &&
	     proc_memory(trapped->trap.thread, trapped->arguments[1], name, length) < 0) ||
	    decode_call(trapped, &decoded) < 0 ||
	    (address->ss_family != AF_INET && address->ss_family != AF_INET6))
		return;

	struct endpoint endpoint = endpoint_from_sockaddr(address);

	endpoint_format(&endpoint, target);
	if (length == 0)
		audit_failure(audit, program, target);
	else if (make_host_name(name, length))
		audit_lookup(audit, program, target, name);
}
