/* Reads either JSON form of a plan. A record may come from anywhere, so nothing is trusted. */
#include "common/base/text.h"
#include "policy/plan/marks.h"
#include "policy/plan/summary.h"

/* An entry has its rule in place, or that rule's index. -1 if it has neither. */
static int read_rule(struct plan *plan, const json_t *entry)
{
	const json_t *rule = json_object_get(entry, "rule");
	size_t index = json_integer_value(rule);

	if (json_is_object(rule)) {
		index = plan->rules.count;
		VEC_PUSH(&plan->rules, rule_from_json(rule));
	}
	return index < plan->rules.count ? (int)index : -1;
}

static bool read_regions(struct plan *plan, const json_t *list)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		AUTO_FREE char *path = json_text_at(entry, "path");
		int rule = read_rule(plan, entry);
		int right = name_index(right_names, RIGHT_COUNT,
				       json_string_value(json_object_get(entry, "right")));

		if (path[0] != '/' || right < 0 || rule < 0)
			return false;
		VEC_PUSH(&plan->regions, { .path = TAKE(path),
					   .host = json_to_bytes(json_object_get(entry, "host")),
					   .alias = json_to_bytes(json_object_get(entry, "alias")),
					   .right = right,
					   .rule = rule });
	}
	return true;
}

static void read_hides_and_links(struct plan *plan, const json_t *json)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(json, "hides"), i, entry) {
		AUTO_FREE char *base = json_text_at(entry, "path");
		AUTO_FREE char *pattern = json_text_at(entry, "glob");
		int rule = read_rule(plan, entry);

		if (base[0] == '/' && rule >= 0)
			marks_add(&plan->hides, base, pattern, "")->rule = rule;
	}
	json_array_foreach(json_object_get(json, "links"), i, entry)
		if (json_is_string(entry))
			VEC_PUSH(&plan->mounts,
				 { .kind = MOUNT_SYMLINK, .path = json_to_bytes(entry) });
}

static void read_network(struct plan *plan, const json_t *json)
{
	AUTO_FREE char *mode = json_text_at(json, "mode");
	int rule = read_rule(plan, json);
	const json_t *entry;
	size_t i;

	for (enum network_mode known = NETWORK_ON; known <= NETWORK_FILTER; known++)
		if (strcmp(mode, network_mode_name(known)) == 0)
			plan->net.mode = known;
	plan->net.mode_rule = rule < 0 ? 0 : rule;
	json_array_foreach(json_object_get(json, "rules"), i, entry)
		if ((rule = read_rule(plan, entry)) >= 0)
			plan_add_network_rule(plan, rule);
}

struct plan *plan_read(const json_t *json)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->home = json_text_at(json, "home");
	plan->project = json_text_at(json, "project");
	plan->hermetic = json_is_true(json_object_get(json, "hermetic"));
	rules_from_json(json, &plan->rules);
	ARRAY_EACH(setting, plan->settings)
		*setting = -1;
	VEC_EACH(rule, &plan->rules)
		if (rule->stated && directives[rule->directive].setting)
			plan->settings[rule->directive] = (int)(rule - plan->rules.items);
	read_hides_and_links(plan, json);
	read_network(plan, json_object_get(json, "network"));
	if (plan->home[0] == '/' && plan->project[0] == '/' &&
	    read_regions(plan, json_object_get(json, "regions")))
		return plan;
	plan_free(plan);
	return NULL;
}

static int compare_regions(const void *a, const void *b)
{
	return strcmp(((const struct region *)a)->path, ((const struct region *)b)->path);
}

bool plan_index_regions(struct plan *plan)
{
	if (plan->regions.count)
		qsort(plan->regions.items, plan->regions.count, sizeof(struct region),
		      compare_regions);
	VEC_EACH(region, &plan->regions)
		tree_insert(&plan->index, region->path)->value = region;
	return plan_region(plan, "/");
}
