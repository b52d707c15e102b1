#include "policy/advice/hints.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/hints.h"
#include "policy/advice/permit.h"
#include "policy/compile/amend.h"
#include "policy/judge/files.h"
#include "policy/plan/marks.h"

#define HALF_DONE                                                                                  \
	", as it is outside the project. The command may be half done; if it was git, do not "     \
	"commit "                                                                                  \
	"until the user has run `" HINT_REPAIR "` outside, in the project's folder"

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

/* The permit for a sample target, in which the shim puts the real one in place of named. */
static char *option_for(const struct rule *rule, enum op op, const char *sample, const char *named)
{
	struct refusal refusal = {
		.op = op, .target = sample, .rule = rule, .home = "", .project = ""
	};
	AUTO_FREE char *option = sample ? permit_option(&refusal) : NULL;
	const char *at = option ? strstr(option, named) : NULL;

	if (!at)
		return TAKE(option);
	return xasprintf("%.*s" HINT_TARGET "%s", (int)(at - option), option, at + strlen(named));
}

/* A row that cites a rule, with the permit for op on a sample, if there is one. */
static void add_rule(const struct table *table, enum hint_kind kind, const char *base,
		     const char *pattern, unsigned index, enum op op, const char *sample)
{
	const struct rule *rule = &table->plan->rules.items[index];
	const char *named = kind == HINT_LOOPBACK_REFUSED ? strchr(sample, ':') + 1 : sample;
	AUTO_FREE char *text = xasprintf("'%s' (%s)", rule->text, rule->source.text);
	AUTO_FREE char *cited = text_escape(text);
	AUTO_FREE char *option = option_for(rule, op, sample, named);
	AUTO_FREE char *write = base[0] ? option_for(rule, OP_WRITE, sample, named) : NULL;
	bool beyond =
		kind == HINT_READ_ONLY && rule_is_rest_of_checkout(rule, table->plan->project);
	AUTO_FREE char *full = xasprintf("%s%s", cited, beyond ? HALF_DONE : "");

	add_row(table, kind, base, pattern, full, option,
		beyond ? "--use whole-repository" : write);
}

static enum hint_kind kind_of(const struct plan *plan, const struct region *region)
{
	bool writable = judge_allows(plan, region, OP_WRITE);

	if (region->host)
		return HINT_STAND_IN;
	if (judge_allows(plan, region, OP_READ))
		return writable ? HINT_OPEN : HINT_READ_ONLY;
	/* Where programs are meant to keep their own files, a missing one is no refusal. */
	if (writable)
		return strcmp(region->path, "/run") == 0 ? HINT_NO_SOCKETS : HINT_OPEN;
	return HINT_HIDDEN;
}

static void add_regions(const struct table *table)
{
	VEC_EACH(region, &table->plan->regions) {
		enum hint_kind kind = kind_of(table->plan, region);
		const char *names[] = { region->path, region->alias,
					kind == HINT_NO_SOCKETS ? "/var/run" : NULL };

		ARRAY_EACH(name, names)
			if (*name && !plan_betrays_file(table->plan, region))
				add_rule(table, kind, *name, "", region->rule, OP_READ, "/sample");
	}
}

static void add_marks(const struct table *table, enum hint_kind kind, const struct node *node)
{
	static const enum hint_kind routine[] = { [OCCASION_LOOKUP] = HINT_ROUTINE_LOOKUP,
						  [OCCASION_READ] = HINT_ROUTINE_READ,
						  [OCCASION_ANY] = HINT_ROUTINE };

	if (!node)
		return;
	for (const struct mark *mark = node->value; mark; mark = mark->next) {
		AUTO_FREE char *pattern = plan_mark_pattern(mark);

		if (kind == HINT_ROUTINE)
			add_row(table, routine[mark->occasion], node->path, pattern, mark->note, "",
				"");
		/* The system's secrets are guarded by their mode, which is not limen's refusal. */
		else if (kind == HINT_HIDE ||
			 (mark->catalogued && !path_within(node->path, "/etc")))
			add_rule(table, kind, node->path, pattern, mark->rule, OP_READ, "/sample");
	}
	TREE_EACH_CHILD(child, node)
		add_marks(table, kind, child);
}

/* A `ro` that a `hide` outranks would count again if a hint opened the folder above it. With a row
 * of its own, the hint names the path itself. */
static void add_outranked(const struct table *table)
{
	VEC_EACH(rule, &table->plan->rules) {
		size_t length = 0;
		const struct mark *hide =
			rule->directive == D_RO && rule->stated && rule->operand[0] == '/'
				? marks_find(table->plan->hides, rule->operand, &length)
				: NULL;

		if (hide && rule->operand[length] &&
		    length >= strlen(plan_region(table->plan, rule->operand)->path))
			add_rule(table, HINT_HIDE, rule->operand, "", hide->rule, OP_READ,
				 "/sample");
	}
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

		add_rule(table, action == NET_DENY ? HINT_NAME_REFUSED : HINT_NAME_QUIET, "",
			 pattern, rule->rule, OP_RESOLVE, NULL);
	}
}

static void add_network(const struct table *table)
{
	const struct net_policy *net = &table->plan->net;
	/* The shim cannot tell whether the denial of a range or port was the cause. */
	bool grantable = true;

	add_names(table, NET_ROUTINE);
	add_names(table, NET_DENY);
	if (net->mode == NETWORK_FILTER)
		add_names(table, NET_ALLOW);
	VEC_EACH(rule, &net->rules)
		if (rule->action == NET_DENY &&
		    (rule->pattern.kind == NET_RANGE || rule->pattern.port > 0))
			grantable = false;
	add_rule(table, HINT_NAME_REFUSED, "", "*", net->mode_rule, OP_RESOLVE, "sample");
	add_rule(table, HINT_ADDRESS_REFUSED, "", "*", net->mode_rule, OP_CONNECT,
		 grantable ? "sample" : NULL);
	VEC_EACH(port, &net->host_ports) {
		AUTO_FREE char *number = xasprintf("%u", port->port);

		add_row(table, HINT_HOST_PORT, "", number, "", "", "");
	}
	add_rule(table, HINT_LOOPBACK_REFUSED, "", "*", net->mode_rule, OP_CONNECT, "localhost:1");
}

static void add_grantable(const struct table *table)
{
	for (enum directive_id id = 0; id < DIRECTIVE_COUNT; id++) {
		AUTO_FREE char *start =
			amendment_takes(id) ? xasprintf("--%s ", directives[id].name) : NULL;

		if (start)
			add_row(table, HINT_GRANTABLE, "", start, "", "", "");
	}
}

char *hints_build(const struct plan *plan, bool live, size_t *size)
{
	char *bytes = NULL;
	struct table table = { plan, must_alloc(open_memstream(&bytes, size)) };

	add_regions(&table);
	add_marks(&table, HINT_HIDE, plan->hides);
	add_outranked(&table);
	add_row(&table, HINT_HOME, plan->home, "", "", "", "");
	add_row(&table, HINT_PROJECT, plan->project, "", "", "", "");
	add_marks(&table, HINT_SECRET, plan->secrets);
	add_marks(&table, HINT_ROUTINE, plan->routine);
	if (plan->net.mode != NETWORK_ON)
		add_network(&table);
	if (live)
		add_grantable(&table);
	fclose(table.out);
	return must_alloc(bytes);
}
