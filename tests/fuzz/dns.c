/* Queries to the name server inside. */
#include "supervisor/net/dns_message.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dns_question question;
	uint8_t reply[NS_PACKETSZ];

	if (!dns_parse(data, size, &question))
		return 0;
	assert_printable(question.name);
	assert(dns_reply(&question, ns_r_noerror, &in6addr_loopback, reply) <= sizeof(reply));
	return 0;
}
