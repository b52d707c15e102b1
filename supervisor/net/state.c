#include "supervisor/net/state.h"

#include "supervisor/net/relay.h"

void net_describe(const struct net *net, const struct endpoint *endpoint, struct destination *ret)
{
	ret->endpoint = *endpoint;
	ret->once = NULL;
	ret->name = net->names ? names_behind(net->names, &endpoint->address) : NULL;
	if (ret->name)
		ret->name->used = true;
	if (ret->name)
		snprintf(ret->host, sizeof(ret->host), "%s", ret->name->text);
	else
		net_address_format(&endpoint->address, ret->host);
	net_target_format(ret->host, endpoint->port, ret->target);
}

void net_log(struct net *net, enum op op, const char *target, struct judgement judgement,
	     program_id program)
{
	struct access access = {
		.op = op,
		.target = target,
		.judgement = judgement,
		.program = program,
	};

	audit_access(net->audit, &access);
}

bool net_ask(const struct net *net, enum op op, const char *target, struct judgement judgement,
	     program_id program)
{
	struct access refusal = {
		.op = op, .target = target, .judgement = judgement, .program = program
	};

	return net->asker && net->asker(net->asker_context, &refusal);
}

bool net_admit(struct net *net)
{
	if (net->opening + relays_count(net->relays) >= net->connection_limit) {
		audit_blind_spot(net->audit, TOO_MANY_CONNECTIONS);
		return false;
	}
	net->opening++;
	return true;
}
