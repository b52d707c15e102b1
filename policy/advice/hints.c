#include "policy/advice/hints.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/hints.h"
#include "policy/advice/permit.h"
#include "policy/plan/marks.h"

struct table {
	const struct plan *plan;
	FILE *out;
};

static void add_row(const struct table *table, enum hint_kind kind, const char *base,
		    const char *pattern, const char *rule, const char *option,
		    const char *write_option)
{
	const char letter[] = { (char)kind, '\0' };
	const char *fields[HINT_FIELDS] = { letter, base, pattern, rule, option, write_option };

	ARRAY_EACH(field, fields)
		fwrite(*field ?: "", 1, strlen(*field ?: "") + 1, table->out);
}

static char *cite(const struct rule *rule)
{
	AUTO_FREE char *text = xasprintf("'%s' (%s)", rule->text, rule->source.text);

	return text_escape(text);
}

/* The permit for a sample target, which the shim swaps for the real one where it is named. */
static char *option_for(const struct rule *rule, enum op op, const char *sample, const char *named)
{
	AUTO_FREE char *option = permit_option(&(struct refusal){
		.op = op, .target = sample, .rule = rule, .home = "", .project = "" });

	if (!option || !text_ends_with(option, named))
		return TAKE(option);
	return xasprintf("%.*s" HINT_TARGET, (int)(strlen(option) - strlen(named)), option);
}

static void add_path_rule(const struct table *table, enum hint_kind kind, const char *base,
			  const char *pattern, unsigned index)
{
	const struct rule *rule = &table->plan->rules.items[index];
	AUTO_FREE char *cited = cite(rule);
	AUTO_FREE char *read = option_for(rule, OP_READ, "/sample", "/sample");
	AUTO_FREE char *write = option_for(rule, OP_WRITE, "/sample", "/sample");

	add_row(table, kind, base, pattern, cited, read, write);
}

static enum hint_kind kind_of(const struct region *region)
{
	if (region->host)
		return HINT_STAND_IN;
	if (region->right == RIGHT_READ)
		return HINT_READ_ONLY;
	if (region->right == RIGHT_SCRATCH)
		return strcmp(region->path, "/run") == 0 ? HINT_NO_SOCKETS : HINT_OPEN;
	return right_is_visible(region->right) ? HINT_OPEN : HINT_HIDDEN;
}

static void add_regions(const struct table *table)
{
	VEC_EACH(region, &table->plan->regions) {
		if (plan_betrays_file(table->plan, region))
			continue;
		add_path_rule(table, kind_of(region), region->path, "", region->rule);
		if (region->alias)
			add_path_rule(table, kind_of(region), region->alias, "", region->rule);
		if (kind_of(region) == HINT_NO_SOCKETS)
			add_path_rule(table, HINT_NO_SOCKETS, "/var/run", "", region->rule);
	}
}

static char *pattern_of(const struct mark *mark)
{
	char *pattern = xstrdup("");

	VEC_EACH(part, &mark->glob.parts) {
		AUTO_FREE char *start = pattern;

		pattern = xasprintf("%s%s%s", start, start[0] ? "/" : "", *part);
	}
	return pattern;
}

static void add_marks(const struct table *table, enum hint_kind kind, const struct node *node)
{
	static const enum hint_kind routine[] = { [OCCASION_LOOKUP] = HINT_ROUTINE_LOOKUP,
						  [OCCASION_READ] = HINT_ROUTINE_READ,
						  [OCCASION_ANY] = HINT_ROUTINE };

	if (!node)
		return;
	for (const struct mark *mark = node->value; mark; mark = mark->next) {
		AUTO_FREE char *pattern = pattern_of(mark);

		if (kind == HINT_ROUTINE)
			add_row(table, routine[mark->occasion], node->path, pattern, mark->note, "",
				"");
		/* The system's secrets are guarded by their mode, which is not limen's refusal. */
		else if (kind == HINT_HIDE ||
			 (mark->catalogued && !path_within(node->path, "/etc")))
			add_path_rule(table, kind, node->path, pattern, mark->rule);
	}
	TREE_EACH_CHILD(child, node)
		add_marks(table, kind, child);
}

static void add_net_rule(const struct table *table, enum hint_kind kind, const char *pattern,
			 unsigned index, const char *sample, const char *named)
{
	const struct rule *rule = &table->plan->rules.items[index];
	AUTO_FREE char *cited = cite(rule);
	AUTO_FREE char *option = sample ? option_for(rule, OP_CONNECT, sample, named) : NULL;

	add_row(table, kind, "", pattern, cited, option, "");
}

static void add_names(const struct table *table, enum net_action action)
{
	VEC_EACH(rule, &table->plan->net.rules) {
		const struct net_pattern *host = &rule->pattern;

		if (rule->action != action || host->kind == NET_RANGE ||
		    (action == NET_DENY && host->port > 0))
			continue;

		AUTO_FREE char *pattern =
			host->kind == NET_ANY
				? xstrdup("*")
				: xasprintf("%s%s", host->kind == NET_NAME ? "" : "*.", host->name);

		add_net_rule(table, action == NET_DENY ? HINT_NAME_REFUSED : HINT_NAME_QUIET,
			     pattern, rule->rule, NULL, NULL);
	}
}

static void add_network(const struct table *table)
{
	const struct net_policy *net = &table->plan->net;
	bool grantable =
		true; /* the shim cannot tell whether a denial of this kind was the cause */

	add_names(table, NET_ROUTINE);
	add_names(table, NET_DENY);
	if (net->mode == NETWORK_FILTER)
		add_names(table, NET_ALLOW);
	VEC_EACH(rule, &net->rules)
		if (rule->action == NET_DENY &&
		    (rule->pattern.kind == NET_RANGE || rule->pattern.port > 0))
			grantable = false;
	add_net_rule(table, HINT_NAME_REFUSED, "*", net->mode_rule, "sample", "sample");
	add_net_rule(table, HINT_ADDRESS_REFUSED, "*", net->mode_rule, grantable ? "sample" : NULL,
		     "sample");
	VEC_EACH(port, &net->host_ports) {
		AUTO_FREE char *number = xasprintf("%u", port->port);

		add_row(table, HINT_HOST_PORT, "", number, "", "", "");
	}
	add_net_rule(table, HINT_LOOPBACK_REFUSED, "*", net->mode_rule, "localhost:1", "1");
}

char *hints_build(const struct plan *plan, size_t *size)
{
	char *bytes = NULL;
	struct table table = { plan, must_alloc(open_memstream(&bytes, size)) };

	add_regions(&table);
	add_row(&table, HINT_HOME, plan->home, "", "", "", "");
	add_row(&table, HINT_PROJECT, plan->project, "", "", "", "");
	add_marks(&table, HINT_HIDE, plan->hides);
	add_marks(&table, HINT_SECRET, plan->secrets);
	add_marks(&table, HINT_ROUTINE, plan->routine);
	if (plan->net.mode != NETWORK_ON)
		add_network(&table);
	fclose(table.out);
	return must_alloc(bytes);
}
