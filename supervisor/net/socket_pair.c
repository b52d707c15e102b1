#include "supervisor/net/socket_pair.h"

#include "policy/judge/requests.h"
#include "supervisor/net/opened.h"
#include "supervisor/net/tls_names.h"

void socket_pair_carry(struct net *net, int inside, int outside, const struct destination *to,
		       const struct traffic *label)
{
	struct socket_pair pair = { net, inside, outside, .port = to->endpoint.port,
				    .program = label->program };
	const struct web_rule *opener = web_find_opener(net->policy, to->host, pair.port);

	snprintf(pair.host, sizeof(pair.host), "%s", to->host);
	snprintf(pair.target, sizeof(pair.target), "%s", label->target);
	snprintf(pair.address, sizeof(pair.address), "%s", label->address);
	net->opening++;
	if (opener)
		opened_add(net->opened, &pair, opener);
	else
		tls_names_check(&pair);
}

void socket_pair_clear(struct socket_pair *pair)
{
	if (pair->inside >= 0)
		socket_reset(take_fd(&pair->inside));
	if (pair->outside >= 0)
		socket_reset(take_fd(&pair->outside));
	pair->net->opening--;
}

struct traffic socket_pair_label(const struct socket_pair *pair)
{
	return (struct traffic){ .target = pair->target,
				 .address = pair->address,
				 .program = pair->program };
}
