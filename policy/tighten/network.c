/* Names that were reached become `net` lines. */
#include <string.h>

#include "policy/base/text.h"
#include "policy/tighten/draft.h"

static bool was_connected_to(const struct draft *draft, const char *name)
{
	AUTO_FREE char *prefix = xasprintf("%s:", name);

	VEC_EACH(endpoint, &draft->endpoints)
		if (text_starts_with(*endpoint, prefix))
			return true;
	return false;
}

static bool proposes_a_host(const struct draft *draft)
{
	VEC_EACH(line, &draft->lines[SECTION_PROPOSED])
		if (text_starts_with(*line, "net "))
			return true;
	return false;
}

void draft_network(struct draft *draft)
{
	if (draft->used_host_network) {
		draft_add(draft, SECTION_FRAME, D_NETWORK, "on");
		strings_add(
			&draft->notes,
			"The network is left on: the runs hold addresses, but no names. To learn "
			"them, observe again with --net '*'");
		return;
	}
	if (draft->read_resolver)
		strings_add(&draft->notes,
			    "The runs connected nowhere, but may have looked up names, which the host's "
			    "network does not show. To be sure, observe again with --net '*'");
	VEC_EACH(endpoint, &draft->endpoints)
		draft_add(draft, SECTION_NETWORK, D_NET, *endpoint);
	VEC_EACH(name, &draft->names)
		if (!was_connected_to(draft, *name))
			draft_add(draft, SECTION_NETWORK, D_NET, *name);

	bool filter = draft->lines[SECTION_NETWORK].count || proposes_a_host(draft);

	draft_add(draft, SECTION_FRAME, D_NETWORK, filter ? "filter" : "off");
	VEC_EACH(former, &draft->formers)
		VEC_EACH(rule, &(*former)->rules)
			if (filter && rule->id == D_NET_DENY && rule->chosen)
				draft_add(draft, SECTION_KEPT, D_NET_DENY, rule->operand);
}
