#include "policy/compile/amend.h"

#include "common/base/folder.h"
#include "common/base/text.h"
#include "policy/compile/amend_files.h"
#include "policy/judge/network.h"

#define COPY_LIST(to, from)                                                                        \
	do {                                                                                       \
		memset(to, 0, sizeof(*(to)));                                                      \
		VEC_EACH(item_, from)                                                              \
			VEC_PUSH(to, *item_);                                                      \
	} while (0)

bool amendment_takes(enum directive_id id)
{
	return id == D_RO || id == D_RW || id == D_NET || id == D_NET_DENY || id == D_HOST_PORT ||
	       id == D_PUBLISH;
}

bool amendment_replaces(const struct amendment *amendment, const char *path)
{
	return folder_among(&amendment->roots, path) && !folder_among(&amendment->kept, path);
}

void amendment_free(struct amendment *amendment)
{
	if (!amendment)
		return;

	struct plan *plan = &amendment->plan;

	rules_clear(&amendment->rules);
	free(plan->rules.items);
	free(plan->regions.items);
	free(plan->mounts.items);
	tree_free(plan->index, NULL);
	free(amendment->net.rules.items);
	free(amendment->net.host_ports.items);
	free(amendment->net.published.items);
	free(amendment->links.items);
	statements_clear(&amendment->grants);
	strings_clear(&amendment->roots);
	strings_clear(&amendment->kept);
	strings_clear(&amendment->targets);
	strings_clear(&amendment->folders);
	strings_clear(&amendment->notes);
	plan_free(amendment->second);
	free(amendment);
}

/* Grants rank above the command line and each other, and below what --append-profile adds. */
static unsigned next_layer(const struct amendment_request *request)
{
	unsigned layer = 0;

	if (request->previous)
		return request->previous->grants.items[0].layer + 1;
	VEC_EACH(statement, &request->policy->statements)
		if (!statement->appended)
			layer = statement->layer + 1;
	return layer;
}

static int read_grants(const struct amendment_request *request, struct statements *grants,
		       struct error *err)
{
	const struct reader reader = { .kind = SOURCE_COMMAND_LINE,
				       .name = request->source,
				       .home = request->policy->home,
				       .base = "/",
				       .origin = ORIGIN_COMMAND_LINE,
				       .strength = STRENGTH_EXPLICIT };
	int r = request->grants->count ? 0 : fail(err, EINVAL, "there is nothing to grant");

	VEC_EACH(grant, request->grants) {
		AUTO_FREE char *written = path_abbreviate(grant->value, reader.home);

		if (!amendment_takes(grant->id))
			return fail(err, EINVAL, "that option only works at the start of a run");
		r = r ?: statements_add(grants, &reader, 0, grant->id, grant->value, written, err);
	}
	VEC_EACH(statement, grants)
		statement->layer = next_layer(request);
	return r;
}

/* A wider grant may lie partly under a denial; one for a single target would simply be void. */
static int check_not_denied(const struct plan *plan, const struct rule *rule, struct error *err)
{
	struct net_pattern pattern = { .port = (int)rule->value, .kind = NET_NAME };
	struct error checked_before = { 0 };
	char address[NET_NAME_SIZE] = "localhost";

	if (rule->directive == D_NET &&
	    (net_pattern_parse(rule->operand, &pattern, &checked_before) < 0 ||
	     (pattern.kind != NET_NAME && (pattern.kind != NET_RANGE || pattern.prefix < 128))))
		return 0;
	if (pattern.kind == NET_RANGE)
		net_address_format(&pattern.address, address);

	struct judgement judgement =
		net_judge_host(&plan->net, pattern.name[0] ? pattern.name : address,
			       pattern.port > 0 ? (uint16_t)pattern.port : 443);
	const struct rule *decider = &plan->rules.items[judgement.rule];

	if (decider->directive == D_NET_DENY &&
	    (pattern.port > 0 || !strchr(decider->operand, ':')))
		return fail(err, EPERM, "'%s' cannot override '%s' (%s), which has to be removed",
			    rule->text, decider->text, decider->source.text);
	return 0;
}

static int add_network_rule(struct amendment *amendment, unsigned index, struct error *err)
{
	struct plan *plan = &amendment->plan;
	const struct rule *rule = &plan->rules.items[index];
	const struct rule *mode = &plan->rules.items[plan->net.mode_rule];

	if (plan->net.mode == NETWORK_ON && rule->directive == D_NET_DENY)
		return fail(err, EINVAL,
			    "'%s' cannot hold: this run shares the host's network ('%s', %s); "
			    "start limen again with that option",
			    rule->text, mode->text, mode->source.text);
	if (plan->net.mode == NETWORK_OFF && rule->directive == D_NET)
		return fail(err, EINVAL,
			    "'%s' cannot hold under '%s' (%s); start limen again with --network "
			    "filter",
			    rule->text, mode->text, mode->source.text);
	if (plan->net.mode == NETWORK_ON) {
		strings_addf(&amendment->notes,
			     "'%s' changes nothing, as this run shares the host's network",
			     rule->text);
		return 0;
	}
	plan_add_network_rule(plan, index);
	return rule->directive == D_NET || rule->directive == D_HOST_PORT
		       ? check_not_denied(plan, rule, err)
		       : 0;
}

static int add_rules(struct amendment *amendment, struct error *err)
{
	struct plan *plan = &amendment->plan;
	const struct plan *before = amendment->before;
	int r = 0;

	COPY_LIST(&plan->rules, &before->rules);
	COPY_LIST(&plan->net.rules, &before->net.rules);
	COPY_LIST(&plan->net.host_ports, &before->net.host_ports);
	COPY_LIST(&plan->net.published, &before->net.published);
	VEC_EACH(grant, &amendment->grants) {
		VEC_PUSH(&amendment->rules, rule_of_statement(grant));
		VEC_PUSH(&plan->rules, amendment->rules.items[amendment->rules.count - 1]);
		if (r == 0 && !statement_grants_files(grant))
			r = add_network_rule(amendment, (unsigned)plan->rules.count - 1, err);
	}
	amendment->net = plan->net;
	return r;
}

int plan_amend(const struct amendment_request *request, struct amendment **ret, struct error *err)
{
	AUTO(amendment_free_slot) struct amendment *amendment = xcalloc(1, sizeof(*amendment));
	struct plan *plan = &amendment->plan;
	int r = read_grants(request, &amendment->grants, err);

	if (r < 0)
		return r;
	amendment->previous = request->previous;
	amendment->before = request->previous ? &request->previous->plan : request->first;
	*plan = *amendment->before;
	memset(&plan->regions, 0, sizeof(plan->regions));
	memset(&plan->mounts, 0, sizeof(plan->mounts));
	plan->index = NULL;
	r = add_rules(amendment, err) ?: amend_files(request, amendment, err);
	if (r < 0)
		return r;
	VEC_EACH(region, &plan->regions)
		tree_insert(&plan->index, region->path)->value = region;
	VEC_EACH(text, &amendment->notes) {
		AUTO_FREE char *raw = *text;

		*text = text_escape(raw);
	}
	*ret = TAKE(amendment);
	return 0;
}

const struct net_policy *amendment_withdraw(struct amendment *amendment)
{
	struct plan *plan = &amendment->plan;

	for (size_t i = amendment->before->rules.count; i < plan->rules.count; i++)
		plan->rules.items[i].stated = false;
	plan->net = amendment->before->net;
	return &amendment->net;
}
