/* Names that were reached become `net` lines. */
#include <string.h>

#include "policy/tighten/draft.h"

/* A name that was only looked up needs a line too, or the lookup would fail. */
static void add_hosts(struct draft *draft)
{
	AUTO(strings_clear) struct strings reached = { 0 };

	VEC_EACH(endpoint, &draft->endpoints) {
		draft_add(draft, SECTION_NETWORK, D_NET, *endpoint);
		strings_addf(&reached, "%.*s", (int)strcspn(*endpoint, ":"), *endpoint);
	}
	path_set_sort(&reached);
	VEC_EACH(name, &draft->names)
		if (!path_set_has(&reached, *name))
			draft_add(draft, SECTION_NETWORK, D_NET, *name);
}

static bool keeps_web_rule(struct draft *draft)
{
	bool kept = false, command = false;

	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(rule, &(*run)->plan->rules) {
			kept |= rule_opens_hosts(rule) && rule_was_chosen(rule) &&
				(*run)->plan->net.mode == NETWORK_FILTER;
			command |= rule->directive == D_SECRET_FROM;
		}
	}
	if (command)
		strings_add(&draft->notes,
			    "Records hold no 'secret-from' command; keep it in your own config");
	return kept;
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
			    "The runs connected nowhere, but may have looked up names, which the "
			    "host's "
			    "network does not show. To be sure, observe again with --net '*'");
	add_hosts(draft);

	bool filter = keeps_web_rule(draft) || draft->lines[SECTION_NETWORK].count ||
		      draft->proposes_host;

	draft_add(draft, SECTION_FRAME, D_NETWORK, filter ? "filter" : "off");
	if (filter)
		draft_add(draft, SECTION_FRAME, D_MODULE_HOSTS, "off");
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if (filter && stated_as(rule) == D_NET_DENY && rule_was_chosen(rule))
				draft_add(draft, SECTION_KEPT, D_NET_DENY, rule->operand);
}
