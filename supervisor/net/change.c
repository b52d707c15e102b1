#include "supervisor/net/change.h"

#include "supervisor/net/listening.h"
#include "supervisor/net/opened.h"
#include "supervisor/net/publish.h"
#include "supervisor/net/relay.h"
#include "supervisor/net/tcp.h"

void net_set_asker(struct net *net, net_asker *asker, void *context)
{
	net->asker = asker;
	net->asker_context = context;
	if (!asker && net->tcp)
		tcp_answer(net->tcp, NULL, NULL);
}

void net_answer(struct net *net, const char *target, const struct net_policy *once)
{
	tcp_answer(net->tcp, target, once);
}

static bool is_denied_by_rule(const struct net_policy *policy, const char *target)
{
	struct judgement judgement = net_judge_target(policy, target);

	return judgement.verdict == VERDICT_DENIED && judgement.rule != policy->mode_rule;
}

static bool is_newly_denied(void *context, const char *target)
{
	const struct net_policy *const *policies = context;

	return is_denied_by_rule(policies[1], target) && !is_denied_by_rule(policies[0], target);
}

void net_set_policy(struct net *net, const struct net_policy *policy)
{
	const struct net_policy *policies[] = { net->policy, policy };

	net->policy = policy;
	if (policy->mode == NETWORK_ON)
		return;
	relays_cut(net->relays, is_newly_denied, policies);
	opened_cut(net->opened, is_newly_denied, policies);
	tcp_reconsider(net->tcp);
}

int net_publish(struct net *net, uint16_t port, struct error *err)
{
	return publisher_open(net->publisher, port, err);
}

void net_unpublish(struct net *net, uint16_t port)
{
	if (!net_find_port(net->policy->published.items, net->policy->published.count, port))
		publisher_close(net->publisher, port);
}

bool net_is_served(const struct net *net, uint16_t port)
{
	return listening_on_loopback(
		net->inside.diag,
		&(struct endpoint){ net_address_from_ipv4(INADDR_LOOPBACK), port });
}
