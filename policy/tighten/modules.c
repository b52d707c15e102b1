/* A shipped module stays or goes whole. A module of the user's is dissolved into its directives
 * instead, since `--config none` would not find it. */
#include <fnmatch.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/data/shipped.h"
#include "policy/tighten/draft.h"

struct survey {
	bool asked_for; /* not automatic */
	bool grants;	/* in a way that shows in a record */
	bool exposes;	/* something that exists on the host */
	bool used;
};

static bool is_path_grant(enum directive_id id)
{
	/* limen's own rules in a module are the paths that it finds at launch. */
	return id == D_NONE || id == D_RO || id == D_RW || id == D_OVERLAY || id == D_PERSIST ||
	       id == D_SOCKET || id == D_DEVICE;
}

static bool is_in(const struct rule *rule, const char *module)
{
	return module_of(rule) && strcmp(module_of(rule), module) == 0;
}

static void survey_run(const struct past_run *run, const char *module, struct survey *survey)
{
	VEC_EACH(rule, &run->plan->rules) {
		enum directive_id id = stated_as(rule);

		if (id == D_USE && strcmp(rule->operand, module) == 0)
			survey->asked_for = true;
		if (!is_in(rule, module))
			continue;
		/* What `home read`, `host read` and `net` allowed gets lines of its own. */
		if (is_path_grant(id) || id == D_HOST_PORT)
			survey->used |= past_run_used(run, rule);
		survey->used |= id == D_AGENT;
		survey->grants |= is_path_grant(id) || id == D_HOST_PORT || id == D_HOME ||
				  id == D_HOST || id == D_NET || id == D_USE;
	}
	VEC_EACH(region, &run->plan->regions)
		survey->exposes |= is_in(&run->plan->rules.items[region->rule], module);
}

static bool was_passed(const struct past_run *run, const char *pattern)
{
	size_t i;
	const json_t *name;

	json_array_foreach(json_object_get(run->json, "variables"), i, name)
		if (json_is_string(name) && fnmatch(pattern, json_string_value(name), 0) == 0)
			return true;
	return false;
}

/* No sensor sees a variable being read, so those that a departing module passed stay. */
static void keep_variables(struct draft *draft, const char *module)
{
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if (is_in(rule, module) && stated_as(rule) == D_ENV &&
			    !strchr(rule->operand, '=') && was_passed(*run, rule->operand))
				draft_add(draft, SECTION_KEPT, D_ENV, rule->operand);
}

static bool was_dropped(const struct past_run *run, const char *module)
{
	VEC_EACH(rule, &run->plan->rules)
		if (stated_as(rule) == D_DROP && strcmp(rule->operand, module) == 0)
			return true;
	return false;
}

static bool can_be_automatic(const char *module)
{
	SHIPPED_EACH(row, 2, "", "automatic")
		if (strcmp(row[0], module) == 0)
			return true;
	return false;
}

/* It loads wherever its tools are, and a `use` would only add its lines to those to approve. */
static bool comes_with_its_tools(const char *module)
{
	SHIPPED_EACH(row, 2, "", "automatic")
		if (strcmp(row[0], module) == 0 && text_starts_with(row[1], "program"))
			return true;
	return false;
}

static bool state_was_used(const struct draft *draft, const char *name)
{
	VEC_EACH(run, &draft->past_runs) {
		VEC_EACH(region, &(*run)->plan->regions) {
			AUTO_FREE char *path = path_join(region->path, name);

			if (stated_as(&(*run)->plan->rules.items[region->rule]) == D_AGENT &&
			    path_set_has_below(&draft->touched, path))
				return true;
		}
	}
	return false;
}

/* A toolchain's module points variables at caches in the agent's state. */
static bool cache_was_used(const struct draft *draft, const char *module)
{
	static const char state[] = "=" INSIDE_STATE "/";

	SHIPPED_EACH(row, 2, "modules", module) {
		const char *value = strstr(row[1], state);

		if (value && state_was_used(draft, value + strlen(state)))
			return true;
	}
	return false;
}

static struct survey survey_module(const struct draft *draft, const char *module)
{
	struct survey survey = { .used = cache_was_used(draft, module) ||
					 (draft->read_git_settings && strcmp(module, "git") == 0) };

	VEC_EACH(run, &draft->past_runs)
		survey_run(*run, module, &survey);
	return survey;
}

/* A module brings along those that it uses. */
static void keep(struct draft *draft, const char *module)
{
	if (strings_has(&draft->modules, module))
		return;
	strings_add(&draft->modules, module);
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if (stated_as(rule) == D_USE && is_in(rule, module) &&
			    !was_dropped(*run, rule->operand))
				keep(draft, rule->operand);
}

static void let_go(struct draft *draft, const char *module)
{
	struct survey survey = survey_module(draft, module);

	/* Without it the other worktrees look deleted, and git would prune them. Whether
	 * settings were used does not show, and without them a build takes another registry. */
	if (strcmp(module, "git-repository") == 0 || strcmp(module, "settings") == 0) {
		strings_add(&draft->modules, module);
		return;
	}
	if (!survey.asked_for && !survey.exposes)
		return;
	keep_variables(draft, module);
	if (can_be_automatic(module))
		draft_add(draft, SECTION_MODULES, D_DROP, module);
}

void draft_modules(struct draft *draft)
{
	AUTO(strings_clear) struct strings names = { 0 };

	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if (module_of(rule) && shipped_text("modules", module_of(rule)))
				strings_add(&names, module_of(rule));
	path_set_sort(&names);
	VEC_EACH(name, &names) {
		struct survey survey = survey_module(draft, *name);

		if (survey.used || (survey.asked_for && !survey.grants)) {
			keep(draft, *name);
			if (survey.asked_for || !comes_with_its_tools(*name))
				draft_add(draft, SECTION_MODULES, D_USE, *name);
		}
	}
	VEC_EACH(name, &names)
		if (!strings_has(&draft->modules, *name))
			let_go(draft, *name);
	VEC_EACH(run, &draft->past_runs)
		VEC_EACH(rule, &(*run)->plan->rules)
			if (stated_as(rule) == D_DROP && rule_was_chosen(rule) &&
			    shipped_text("modules", rule->operand) &&
			    !strings_has(&draft->modules, rule->operand))
				draft_add(draft, SECTION_MODULES, D_DROP, rule->operand);
}
