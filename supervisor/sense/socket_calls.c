#include "supervisor/sense/socket_calls.h"

#include <string.h>
#include <sys/un.h>

/* Returns the -errno to refuse the call with, or 0. */
static int observe_unix(const struct scene *scene, struct abstract_sockets *abstract)
{
	const struct call *call = scene->call;
	const char *bytes = ((const struct sockaddr_un *)&call->address)->sun_path;
	size_t size = call->address_length - offsetof(struct sockaddr_un, sun_path);
	bool binds = call->kind == KIND_BIND;
	struct answer answer;

	if (size == 0)
		return 0;
	if (bytes[0] == '\0') {
		abstract_observe(scene, abstract, bytes + 1, size - 1);
		return 0;
	}

	AUTO_FREE char *name = xstrndup(bytes, size);

	examine(scene,
		&(struct question){ .op = binds ? OP_LISTEN : OP_CONNECT,
				    .intent = binds ? INTENT_EXCLUSIVE : INTENT_USE,
				    .end = binds ? WALK_NOFOLLOW : WALK_FOLLOW,
				    .path = { call->path.base, name },
				    .finished = call->finished,
				    .error = call->error },
		&answer);
	answer_record(scene, &answer);
	if (answer.outcome == WALK_RESOLVED && binds)
		files_will_change(scene->files, answer.walk.path, false);
	if (binds)
		return 0;
	/* A socket that is hidden fails by itself, and should say no more than that it is missing.
	 */
	return answer.access.judgement.verdict == VERDICT_DENIED &&
			       answer.walk.presence >= PRESENCE_FILE
		       ? -EACCES
		       : 0;
}

int socket_call_observe(const struct scene *scene, struct net *net,
			struct abstract_sockets *abstract, const struct trap *trap)
{
	const struct call *call = scene->call;
	sa_family_t family = call->address.ss_family;

	if (family == AF_INET || family == AF_INET6) {
		struct net_call internet = { .kind = call->kind == KIND_CONNECT ? NET_CALL_CONNECT
						     : call->kind == KIND_BIND	? NET_CALL_BIND
										: NET_CALL_SEND,
					     .program = scene->program,
					     .fd = call->socket,
					     .address = call->address,
					     .trap = trap };

		net_handle(net, &internet);
		return 0;
	}

	int refusal = family == AF_UNIX ? observe_unix(scene, abstract) : 0;

	if (trap && refusal)
		trap_return(trap, refusal);
	else if (trap)
		trap_continue(trap);
	return refusal;
}
