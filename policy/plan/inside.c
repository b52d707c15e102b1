/* The plan as the sandbox gets to see it. Masks tell which hidden files exist, so they are left
 * out, and the rules behind them are given instead. */
#include "policy/base/path.h"
#include "policy/plan/catalogue.h"
#include "policy/plan/json.h"
#include "policy/plan/marks.h"
#include "policy/plan/review.h"

/* Rules are given in place, not by index: those of masks would leave gaps. */
static void append_entry(json_t *list, const struct plan *plan, json_t *entry, unsigned rule)
{
	json_object_set_new(entry, "rule", plan_rule_to_json(&plan->rules.items[rule]));
	json_array_append_new(list, entry);
}

bool plan_betrays_file(const struct plan *plan, const struct region *region)
{
	const struct rule *rule = &plan->rules.items[region->rule];
	size_t length;
	const struct mark *secret = marks_find(plan->secrets, region->path, &length);

	if (rule->operand)
		return rule->directive == D_HIDE && !path_within(plan->home, region->path);
	return region->right == RIGHT_MASKED && secret && secret->catalogued &&
	       !region->path[length];
}

static void append_hides(json_t *list, const struct plan *plan, const struct node *node)
{
	for (const struct mark *mark = node->value; mark; mark = mark->next)
		append_entry(list, plan,
			     json_pack("{s:o, s:o}", "path", json_from_bytes(node->path), "glob",
				       json_from_words(mark->glob.parts.items)),
			     mark->rule);
	TREE_EACH_CHILD(child, node)
		append_hides(list, plan, child);
}

static json_t *network_rules_to_json(const struct plan *plan)
{
	json_t *list = json_array();

	VEC_EACH(rule, &plan->net.rules) {
		const struct rule *stated = &plan->rules.items[rule->rule];

		append_entry(list, plan,
			     json_pack("{s:s, s:s}", "name",
				       directives[stated->operand ? stated->directive : D_NET].name,
				       "operand", stated->operand ?: "*:*"),
			     rule->rule);
	}
	VEC_EACH(port, &plan->net.host_ports)
		append_entry(list, plan,
			     json_pack("{s:s, s:s}", "name", "host-port", "operand",
				       plan->rules.items[port->rule].operand),
			     port->rule);
	return list;
}

json_t *plan_to_inside_json(const struct plan *plan)
{
	json_t *json = must_alloc(
		json_pack("{s:i, s:[], s:[], s:[]}", "format", 1, "regions", "hides", "links"));

	json_object_set_new(json, "home", json_from_bytes(plan->home));
	json_object_set_new(json, "project", json_from_bytes(plan->project));
	json_object_set_new(json, "profile", json_string(plan_setting(plan, D_PROFILE)));
	json_object_set_new(json, "network", json_string(network_mode_name(plan->net.mode)));
	json_object_set_new(json, "rule",
			    plan_rule_to_json(&plan->rules.items[plan->net.mode_rule]));
	json_object_set_new(json, "network_rules", network_rules_to_json(plan));
	VEC_EACH(region, &plan->regions)
		if (!plan_betrays_file(plan, region))
			append_entry(json_object_get(json, "regions"), plan,
				     plan_region_to_json(region), region->rule);
	VEC_EACH(mount, &plan->mounts)
		if (mount->kind == MOUNT_SYMLINK)
			json_array_append_new(json_object_get(json, "links"),
					      json_from_bytes(mount->path));
	if (plan->hides)
		append_hides(json_object_get(json, "hides"), plan, plan->hides);
	return json;
}

static char *text_at(const json_t *object, const char *key)
{
	return json_to_bytes(json_object_get(object, key)) ?: xstrdup("");
}

static unsigned read_rule(struct plan *plan, const json_t *entry)
{
	const json_t *rule = json_object_get(entry, "rule");

	VEC_PUSH(&plan->rules,
		 { .text = text_at(rule, "text"), .source = text_at(rule, "source") });
	return (unsigned)plan->rules.count - 1;
}

static void read_regions(struct plan *plan, const json_t *list)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		int right = name_index(right_names, RIGHT_COUNT,
				       json_string_value(json_object_get(entry, "right")));

		VEC_PUSH(&plan->regions, { .path = text_at(entry, "path"),
					   .host = json_to_bytes(json_object_get(entry, "host")),
					   .right = right < 0 ? RIGHT_MASKED : (enum right)right,
					   .rule = read_rule(plan, entry) });
	}
	VEC_EACH(region, &plan->regions)
		if (region->path[0] == '/')
			tree_insert(&plan->index, region->path)->value = region;
}

static void read_hides(struct plan *plan, const json_t *list)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		AUTO(strings_clear) struct strings parts = { 0 };
		AUTO_FREE char *base = text_at(entry, "path");
		AUTO_FREE char *pattern = xstrdup("");

		json_to_words(json_object_get(entry, "glob"), &parts);
		VEC_EACH(part, &parts) {
			AUTO_FREE char *start = pattern;

			pattern = xasprintf("%s/%s", start, *part);
		}
		if (base[0] == '/')
			marks_add(&plan->hides, base, pattern, "")->rule = read_rule(plan, entry);
	}
}

static void read_links(struct plan *plan, const json_t *list)
{
	AUTO(strings_clear) struct strings paths = { 0 };

	json_to_words(list, &paths);
	VEC_EACH(path, &paths)
		VEC_PUSH(&plan->mounts, { .kind = MOUNT_SYMLINK, .path = xstrdup(*path) });
}

static void read_network(struct plan *plan, const json_t *json)
{
	AUTO_FREE char *mode = text_at(json, "network");
	const json_t *entry;
	size_t i;

	for (enum network_mode known = NETWORK_ON; known <= NETWORK_FILTER; known++)
		if (strcmp(mode, network_mode_name(known)) == 0)
			plan->net.mode = known;
	plan->net.mode_rule = read_rule(plan, json);
	json_array_foreach(json_object_get(json, "network_rules"), i, entry) {
		AUTO_FREE char *name = text_at(entry, "name");
		AUTO_FREE char *operand = text_at(entry, "operand");
		const struct directive *directive = directive_find(name);

		if (directive)
			plan_add_network_rule(plan, (enum directive_id)(directive - directives),
					      operand, read_rule(plan, entry));
	}
}

int plan_from_inside_json(const json_t *json, struct plan **ret, struct error *err)
{
	AUTO(plan_free_slot) struct plan *plan = xcalloc(1, sizeof(*plan));
	AUTO_FREE char *profile = text_at(json, "profile");

	ARRAY_EACH(setting, plan->settings)
		*setting = -1;
	plan->home = text_at(json, "home");
	plan->project = text_at(json, "project");
	read_regions(plan, json_object_get(json, "regions"));
	read_hides(plan, json_object_get(json, "hides"));
	read_links(plan, json_object_get(json, "links"));
	read_network(plan, json);
	if (json_integer_value(json_object_get(json, "format")) != 1 || plan->home[0] != '/' ||
	    !plan_region(plan, "/"))
		return fail(err, EINVAL, INSIDE_PLAN " is not a plan that this limen can read");

	VEC_PUSH(&plan->rules,
		 { .text = xstrdup(SECRETS_RULE), .source = xasprintf("profile %s", profile) });
	catalogue_load(plan, (unsigned)plan->rules.count - 1, NULL);
	*ret = TAKE(plan);
	return 0;
}
