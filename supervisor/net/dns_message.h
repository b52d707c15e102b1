/* DNS queries in and replies out, through libresolv. A query's bytes are untrusted. */
#pragma once

#include <arpa/nameser.h>
#include <netinet/in.h>
#include <stdbool.h>

struct dns_question {
	HEADER header;
	uint16_t type;
	char name[NS_MAXDNAME]; /* in the asker's own case; odd bytes are written \DDD */
};

/* False unless packet is an ordinary query with one question. */
bool dns_parse(const uint8_t *packet, size_t size, struct dns_question *ret);

/* Returns the reply's size. address is an IPv4 address, or NULL for a reply with no record. */
size_t dns_reply(const struct dns_question *question, ns_rcode code, const struct in6_addr *address,
		 uint8_t packet[static NS_PACKETSZ]);
