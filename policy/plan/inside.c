/* The plan as the sandbox gets to see it. Masks tell which hidden files exist, so they are left
 * out, and the rules behind them are given instead. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/plan/catalogue.h"
#include "policy/plan/json.h"
#include "policy/plan/marks.h"
#include "policy/plan/summary.h"

/* Rules are given in place, not by index: those of masks would leave gaps. */
static void append_entry(json_t *list, const struct plan *plan, json_t *entry, unsigned rule)
{
	json_object_set_new(entry, "rule", rule_to_json(&plan->rules.items[rule]));
	json_array_append_new(list, entry);
}

bool plan_betrays_file(const struct plan *plan, const struct region *region)
{
	const struct rule *rule = &plan->rules.items[region->rule];
	size_t length;
	const struct mark *secret = marks_find(plan->secrets, region->path, &length);

	if (rule->stated)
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

	VEC_EACH(rule, &plan->net.rules)
		append_entry(list, plan, json_object(), rule->rule);
	VEC_EACH(port, &plan->net.host_ports)
		append_entry(list, plan, json_object(), port->rule);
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
	json_object_set_new(json, "rule", rule_to_json(&plan->rules.items[plan->net.mode_rule]));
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

static unsigned read_rule(struct plan *plan, const json_t *entry)
{
	VEC_PUSH(&plan->rules, rule_from_json(json_object_get(entry, "rule")));
	return (unsigned)plan->rules.count - 1;
}

static void read_regions(struct plan *plan, const json_t *list)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		int right = name_index(right_names, RIGHT_COUNT,
				       json_string_value(json_object_get(entry, "right")));

		VEC_PUSH(&plan->regions, { .path = json_text_at(entry, "path"),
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
		AUTO_FREE char *base = json_text_at(entry, "path");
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
	AUTO_FREE char *mode = json_text_at(json, "network");
	const json_t *entry;
	size_t i;

	for (enum network_mode known = NETWORK_ON; known <= NETWORK_FILTER; known++)
		if (strcmp(mode, network_mode_name(known)) == 0)
			plan->net.mode = known;
	plan->net.mode_rule = read_rule(plan, json);
	json_array_foreach(json_object_get(json, "network_rules"), i, entry)
		plan_add_network_rule(plan, read_rule(plan, entry));
}

int plan_from_inside_json(const json_t *json, const struct plan **ret, struct error *err)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));
	AUTO(plan_free_slot) const struct plan *owner = plan;
	AUTO_FREE char *profile = json_text_at(json, "profile");

	ARRAY_EACH(setting, plan->settings)
		*setting = -1;
	plan->home = json_text_at(json, "home");
	plan->project = json_text_at(json, "project");
	read_regions(plan, json_object_get(json, "regions"));
	read_hides(plan, json_object_get(json, "hides"));
	read_links(plan, json_object_get(json, "links"));
	read_network(plan, json);
	if (json_integer_value(json_object_get(json, "format")) != 1 || plan->home[0] != '/' ||
	    !plan_region(plan, "/"))
		return fail(err, EINVAL, INSIDE_PLAN " is not a plan that this limen can read");

	VEC_PUSH(&plan->rules, { .directive = D_NONE,
				 .operand = xstrdup(""),
				 .text = xstrdup(SECRETS_RULE),
				 .source = source_make(SOURCE_PROFILE, profile, 0) });
	catalogue_load(plan, (unsigned)plan->rules.count - 1, NULL);
	*ret = TAKE(owner);
	return 0;
}
