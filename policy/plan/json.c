/* The plan as records and `--dry-run --format json` show it. */
#include "policy/plan/json.h"

#include "policy/plan/summary.h"

static json_t *text_or_null(const char *text)
{
	return text ? json_from_bytes(text) : json_null();
}

static json_t *settings_to_json(const struct plan *plan)
{
	json_t *settings = json_object();

	for (enum directive_id id = 0; id < DIRECTIVE_COUNT; id++)
		if (plan_setting(plan, id))
			json_object_set_new(settings, directives[id].name,
					    json_from_bytes(plan_setting(plan, id)));
	json_object_set_new(settings, "network", json_string(network_mode_name(plan->net.mode)));
	return settings;
}

json_t *plan_region_to_json(const struct region *region)
{
	return must_alloc(json_pack("{s:o, s:s, s:i, s:o*, s:o*}", "path",
				    json_from_bytes(region->path), "right",
				    right_names[region->right], "rule", region->rule, "host",
				    region->host ? json_from_bytes(region->host) : NULL, "alias",
				    region->alias ? json_from_bytes(region->alias) : NULL));
}

static json_t *regions_to_json(const struct plan *plan)
{
	json_t *regions = json_array();

	VEC_EACH(region, &plan->regions)
		json_array_append_new(regions, plan_region_to_json(region));
	return regions;
}

static json_t *mounts_to_json(const struct plan *plan)
{
	AUTO_FREE size_t *covered = plan_covered_mounts(plan);
	json_t *mounts = json_array();

	for (size_t i = 0; i < plan->mounts.count; i++) {
		const struct mount *mount = &plan->mounts.items[i];

		json_array_append_new(
			mounts,
			json_pack("{s:s, s:o, s:o, s:i, s:o}", "kind",
				  mount_kind_names[mount->kind], "source",
				  text_or_null(mount_holds_text(mount) ? NULL : mount->source),
				  "path", json_from_bytes(mount->path), "rule", mount->rule,
				  "covers",
				  covered[i] ? json_integer((json_int_t)covered[i] - 1)
					     : json_null()));
	}
	return mounts;
}

static void append_network_rule(json_t *list, const struct plan *plan, unsigned rule)
{
	json_array_append_new(list, json_pack("{s:o, s:i}", "text",
					      json_from_bytes(plan->rules.items[rule].text), "rule",
					      rule));
}

json_t *plan_network_to_json(const struct plan *plan)
{
	json_t *rules = json_array();

	VEC_EACH(rule, &plan->net.rules)
		if (!rule_opens_hosts(&plan->rules.items[rule->rule]))
			append_network_rule(rules, plan, rule->rule);
	VEC_EACH(port, &plan->net.host_ports)
		if (!rule_opens_hosts(&plan->rules.items[port->rule]))
			append_network_rule(rules, plan, port->rule);
	VEC_EACH(port, &plan->net.published)
		append_network_rule(rules, plan, port->rule);
	VEC_EACH(rule, &plan->rules)
		if (rule_opens_hosts(rule))
			append_network_rule(rules, plan, (unsigned)(rule - plan->rules.items));
	return json_pack("{s:s, s:i, s:o}", "mode", network_mode_name(plan->net.mode), "rule",
			 plan->net.mode_rule, "rules", rules);
}

static json_t *requests_to_json(const struct plan *plan)
{
	json_t *requests = json_array();

	VEC_EACH(request, &plan->requests)
		json_array_append_new(requests, json_pack("{s:o, s:i, s:o}", "text",
							  json_from_bytes(request->text), "rule",
							  request->rule, "far_reaching",
							  text_or_null(request->why)));
	return requests;
}

static json_t *setup_to_json(const struct plan *plan, bool carried)
{
	json_t *items = json_array();

	VEC_EACH(item, &plan->setup)
		if ((item->fate == SETUP_CARRIED) == carried)
			json_array_append_new(
				items, json_pack("{s:o, s:o}", "what", json_from_bytes(item->what),
						 "option", json_from_bytes(item->option)));
	return items;
}

json_t *plan_to_json(const struct plan *plan)
{
	AUTO(strings_clear) struct strings variables = plan_variable_names(plan);
	AUTO(strings_clear) struct strings exposed = plan_exposure(plan);
	AUTO(strings_clear) struct strings command = plan_public_command(plan);
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "format", json_integer(1) },
		{ "command", json_from_words(command.items) },
		{ "cwd", json_from_bytes(plan->cwd) },
		{ "project", json_from_bytes(plan->project) },
		{ "home", json_from_bytes(plan->home) },
		{ "agent", json_from_bytes(plan->agent) },
		{ "hermetic", json_boolean(plan->hermetic) },
		{ "settings", settings_to_json(plan) },
		{ "regions", regions_to_json(plan) },
		{ "mounts", mounts_to_json(plan) },
		{ "network", plan_network_to_json(plan) },
		{ "variables", json_from_words(variables.items) },
		{ "carried", setup_to_json(plan, true) },
		{ "withheld", setup_to_json(plan, false) },
		{ "requests", requests_to_json(plan) },
		{ "approved", json_true() },
		{ "exposed", json_from_words(exposed.items) },
		{ "warnings", json_from_words(plan->warnings.items) },
	};
	json_t *json = must_alloc(json_object());

	ARRAY_EACH(field, fields)
		json_object_set_new(json, field->key, field->value);
	rules_to_json(&plan->rules, json);
	return json;
}
