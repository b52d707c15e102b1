#include "supervisor/net/advice.h"

void advice_note_answer(struct net *net, struct name *name)
{
	if (!name->answered)
		VEC_PUSH(&net->answered, name);
	name->answered = true;
}

/* Only the first few are kept. */
void advice_note_unpublished(struct net *net, uint16_t port)
{
	ARRAY_EACH(slot, net->unpublished) {
		if (!*slot || *slot == port) {
			*slot = port;
			return;
		}
	}
}

static void remark_on_servers(const struct net *net, struct error *err)
{
	char options[sizeof(" --publish 65535") * ARRAY_SIZE(net->unpublished)];
	int length = 0;

	ARRAY_EACH(port, net->unpublished)
		if (*port)
			length += sprintf(options + length, " --publish %u", *port);
	if (length)
		error_add(err, 0, "the host could not reach what listened inside; to let it:%s",
			  options);
}

static void remark_on_stand_ins(const struct net *net, struct error *err)
{
	VEC_EACH(name, &net->answered) {
		if ((*name)->used)
			continue;
		error_add(err, 0,
			  "%s was looked up but never dialled; if a program took its stand-in "
			  "address in 198.18.0.0/15 for a private one, it needs --network on",
			  (*name)->text);
		return;
	}
}

void net_remark(const struct net *net, struct error *err)
{
	if (net->proxy_trouble)
		error_add(err, 0, "there were %s", net->proxy_trouble);
}

void net_advise(const struct net *net, struct error *advice)
{
	remark_on_servers(net, advice);
	remark_on_stand_ins(net, advice);
}
