#include "supervisor/net/listening.h"

#include <string.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

/* Asked for one connection that does not exist, the kernel names the listener that would get it. */
bool listening_at(int diag, const struct endpoint *endpoint)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		.header = { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		.body.sdiag_family = endpoint_family(endpoint),
		.body.sdiag_protocol = IPPROTO_TCP,
		.body.id.idiag_sport = htons(endpoint->port),
		.body.id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	struct nlmsghdr reply;

	if (request.body.sdiag_family == AF_INET)
		request.body.id.idiag_src[0] = htonl(net_address_to_ipv4(&endpoint->address));
	else
		memcpy(request.body.id.idiag_src, &endpoint->address, sizeof(endpoint->address));
	return send(diag, &request, sizeof(request), 0) == sizeof(request) &&
	       recv(diag, &reply, sizeof(reply), 0) == sizeof(reply) &&
	       reply.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool listening_on_loopback(int diag, const struct endpoint *endpoint)
{
	struct addresses both = addresses_of_loopback(&endpoint->address);

	for (unsigned i = 0; i < both.count; i++)
		if (listening_at(diag, &(struct endpoint){ both.items[i], endpoint->port }))
			return true;
	return false;
}
