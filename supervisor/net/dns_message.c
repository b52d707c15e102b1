#include "supervisor/net/dns_message.h"

#include <resolv.h>
#include <string.h>

#include "policy/language/net_address.h"

/* A stand-in never changes its meaning; this only keeps lookups showing up in the log. */
enum {
	TTL_SECONDS = 60
};

bool dns_parse(const uint8_t *packet, size_t size, struct dns_question *ret)
{
	ns_msg message;
	ns_rr question;

	if (ns_initparse(packet, size, &message) < 0 || ns_msg_count(message, ns_s_qd) != 1 ||
	    ns_parserr(&message, ns_s_qd, 0, &question) < 0 || ns_rr_class(question) != ns_c_in)
		return false;
	memcpy(&ret->header, packet, sizeof(ret->header));
	memcpy(ret->name, question.name, strlen(question.name) + 1);
	ret->type = ns_rr_type(question);
	return !ret->header.qr && ret->header.opcode == ns_o_query;
}

size_t dns_reply(const struct dns_question *question, ns_rcode code, const struct in6_addr *address,
		 uint8_t packet[static NS_PACKETSZ])
{
	HEADER header = {
		.id = question->header.id,
		.rd = question->header.rd,
		.qr = 1,
		.aa = 1,
		.ra = 1,
		.rcode = code,
		.qdcount = htons(1),
		.ancount = htons(address != NULL),
	};
	uint8_t *end = mempcpy(packet, &header, sizeof(header));
	int length = dn_comp(question->name, end, NS_MAXCDNAME, NULL, NULL);

	if (length < 0)
		return 0;
	end += length;
	NS_PUT16(question->type, end);
	NS_PUT16(ns_c_in, end);
	if (address) {
		NS_PUT16(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ, end); /* the question's name again */
		NS_PUT16(ns_t_a, end);
		NS_PUT16(ns_c_in, end);
		NS_PUT32(TTL_SECONDS, end);
		NS_PUT16(NS_INADDRSZ, end);
		NS_PUT32(net_address_to_ipv4(address), end);
	}
	return end - packet;
}
