/* The plan as the sandbox gets to see it. Masks tell which hidden files exist, so they are left
 * out, and the rules behind them are given instead. */
#include "common/base/path.h"
#include "policy/plan/catalogue.h"
#include "policy/plan/json.h"
#include "policy/plan/marks.h"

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

/* Rules are given in place, not by index: those of masks would leave gaps. */
static json_t *with_rule(json_t *entry, const struct plan *plan, unsigned rule)
{
	json_object_set_new(entry, "rule", rule_to_json(&plan->rules.items[rule]));
	return entry;
}

static void append_hides(json_t *list, const struct plan *plan, const struct node *node)
{
	for (const struct mark *mark = node->value; mark; mark = mark->next) {
		AUTO_FREE char *pattern = plan_mark_pattern(mark);
		json_t *entry = json_pack("{s:o, s:o}", "path", json_from_bytes(node->path), "glob",
					  json_from_bytes(pattern));

		json_array_append_new(list, with_rule(entry, plan, mark->rule));
	}
	TREE_EACH_CHILD(child, node)
		append_hides(list, plan, child);
}

json_t *plan_to_inside_json(const struct plan *plan)
{
	json_t *regions = json_array(), *hides = json_array(), *links = json_array();

	VEC_EACH(region, &plan->regions)
		if (!plan_betrays_file(plan, region))
			json_array_append_new(regions, with_rule(plan_region_to_json(region), plan,
								 region->rule));
	VEC_EACH(mount, &plan->mounts)
		if (mount->kind == MOUNT_SYMLINK)
			json_array_append_new(links, json_from_bytes(mount->path));
	if (plan->hides)
		append_hides(hides, plan, plan->hides);

	json_t *network = plan_network_to_json(plan), *entry;
	size_t i;

	json_array_foreach(json_object_get(network, "rules"), i, entry)
		with_rule(entry, plan, json_integer_value(json_object_get(entry, "rule")));
	return must_alloc(json_pack(
		"{si so so ss so so so so}", "format", 1, "home", json_from_bytes(plan->home),
		"project", json_from_bytes(plan->project), "profile", plan_setting(plan, D_PROFILE),
		"regions", regions, "hides", hides, "links", links, "network",
		with_rule(network, plan, plan->net.mode_rule)));
}

int plan_from_inside_json(const json_t *json, const struct plan **ret, struct error *err)
{
	AUTO_FREE char *profile = json_text_at(json, "profile");
	struct plan *plan = plan_read(json);
	AUTO(plan_free_slot) const struct plan *owner = plan;

	if (json_integer_value(json_object_get(json, "format")) != 1 || !plan ||
	    !plan_index_regions(plan))
		return fail(err, EINVAL, INSIDE_PLAN " is not a plan that this limen can read");
	VEC_PUSH(&plan->rules, { .directive = D_NONE,
				 .operand = xstrdup(""),
				 .text = xstrdup(SECRETS_RULE),
				 .source = source_make(SOURCE_PROFILE, profile, 0) });
	catalogue_load(plan, (unsigned)plan->rules.count - 1, NULL, NULL);
	*ret = TAKE(owner);
	return 0;
}
