#include "supervisor/sense/abstract.h"

#include <string.h>

#include "common/base/table.h"
#include "common/protocol/landlock.h"

#define MOST_NAMES 10000
#define TARGET_SIZE (sizeof(struct sockaddr_storage) + 2)

struct abstract_name {
	UT_hash_handle hh;
	char target[TARGET_SIZE];
};

/* The kernel's way to show one: @ for each NUL. */
static void spell(char target[TARGET_SIZE], const char *name, size_t size)
{
	target[0] = '@';
	for (size_t i = 0; i < size; i++)
		target[i + 1] = name[i] ?: '@';
	target[size + 1] = '\0';
}

static bool is_bound_on_host(const char *target)
{
	AUTO_FCLOSE FILE *table = fopen("/proc/self/net/unix", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	while (table && getline(&line, &capacity, table) > 0) {
		line[strcspn(line, "\n")] = '\0';

		const char *at = strstr(line, " @");

		if (at && strcmp(at + 1, target) == 0)
			return true;
	}
	return false;
}

/* The names that the kernel makes up for an unnamed socket come with no bind that we could see. */
static bool is_automatic(const char *target)
{
	return strlen(target) == 6 && strspn(target + 1, "0123456789abcdef") == 5;
}

static void remember(struct abstract_sockets *sockets, const char *target)
{
	struct abstract_name *name = xcalloc(1, sizeof(*name));

	if (HASH_COUNT(sockets->own) >= MOST_NAMES) {
		struct abstract_name *oldest = sockets->own;

		HASH_DEL(sockets->own, oldest);
		free(oldest);
	}
	memcpy(name->target, target, strlen(target) + 1);
	HASH_ADD_STR(sockets->own, target, name);
}

void abstract_observe(const struct call_context *cx, struct abstract_sockets *sockets,
		      const char *name, size_t size)
{
	const struct call *call = cx->call;
	const struct net_policy *net = &cx->plan->net;
	char target[TARGET_SIZE];
	struct abstract_name *own;

	spell(target, name, size);
	HASH_FIND_STR(sockets->own, target, own);
	if (own || is_automatic(target))
		return;
	if (call->kind == KIND_BIND) {
		if (call->finished ? call->error == 0
				   : net->mode != NETWORK_ON || !is_bound_on_host(target))
			remember(sockets, target);
		return;
	}
	if (!is_bound_on_host(target))
		return;

	bool refused = net->mode != NETWORK_ON || landlock_can_scope();

	if (!refused)
		audit_blind_spot(cx->audit, "abstract sockets of the host, which this kernel "
					    "cannot refuse under 'network on'");
	audit_access(cx->audit,
		     &(struct access){ .op = OP_CONNECT,
				       .target = target,
				       .judgement = { refused ? VERDICT_DENIED : VERDICT_ALLOWED,
						      LEVEL_ALERT, net->mode_rule,
						      "an abstract socket of the host" },
				       .program = cx->program });
}

void abstract_sockets_clear(struct abstract_sockets *sockets)
{
	TABLE_CLEAR(sockets->own, free);
}
