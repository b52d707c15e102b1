#include "policy/tighten/past_run.h"

#include <limits.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/statement.h"

static char *relocate(const struct past_run *run, const char *path)
{
	const char *rest = path[0] == '/' ? path_below(path, run->old_project) : NULL;

	if (rest && !path_within(run->old_home, run->old_project))
		return path_join(run->project, rest);
	rest = path[0] == '/' ? path_below(path, run->old_home) : NULL;
	return rest ? path_join(run->home, rest) : xstrdup(path);
}

char *past_run_move(const struct past_run *run, const char *path)
{
	char *moved = relocate(run, path), *end = moved;

	if (path[0] != '/')
		return moved;
	for (const char *name = moved; *(name += strspn(name, "/"));) {
		size_t length = strcspn(name, "/");

		if (end + length + 1 >= moved + PATH_MAX)
			break;
		*end++ = '/';
		end = (char *)memmove(end, name, length) + length;
		name += length;
	}
	end[end == moved] = '\0';
	return moved;
}

static void read_rules(struct past_run *run)
{
	rules_from_json(run->plan, &run->recorded);
	VEC_EACH(rule, &run->recorded)
		VEC_PUSH(&run->rules,
			 { .id = rule->stated ? rule->directive : OWN_RULE,
			   .recorded = rule,
			   .operand = relocate(run, rule->operand),
			   .module = rule->source.kind == SOURCE_MODULE ? rule->source.name : NULL,
			   .chosen = rule_was_chosen(rule) });
}

static int compare_regions(const void *a, const void *b)
{
	return strcmp(((const struct region *)a)->path, ((const struct region *)b)->path);
}

static bool read_regions(struct past_run *run)
{
	size_t i;
	const json_t *item;

	json_array_foreach(json_object_get(run->plan, "regions"), i, item) {
		AUTO_FREE char *path = json_text_at(item, "path");
		size_t rule = json_integer_value(json_object_get(item, "rule"));
		int right = name_index(right_names, RIGHT_COUNT,
				       json_string_value(json_object_get(item, "right")));

		if (path[0] != '/' || right < 0 || rule >= run->rules.count)
			return false;
		VEC_PUSH(&run->regions, { .path = past_run_move(run, path),
					  .host = json_to_bytes(json_object_get(item, "host")),
					  .alias = json_to_bytes(json_object_get(item, "alias")),
					  .right = right,
					  .rule = rule });
	}
	if (run->regions.count == 0)
		return false;
	qsort(run->regions.items, run->regions.count, sizeof(struct region), compare_regions);
	return strcmp(run->regions.items[0].path, "/") == 0;
}

struct past_run *past_run_read(const json_t *plan, const char *home, const char *project)
{
	struct past_run *run = xcalloc(1, sizeof(*run));

	*run = (struct past_run){ .plan = plan,
				  .old_home = json_text_at(plan, "home"),
				  .old_project = json_text_at(plan, "project"),
				  .home = home,
				  .project = project };
	read_rules(run);
	if (run->old_home[0] == '/' && run->old_project[0] == '/' && read_regions(run) &&
	    past_run_setting(run, D_CWD))
		return run;
	past_run_free(run);
	return NULL;
}

void past_run_free(struct past_run *run)
{
	VEC_EACH(rule, &run->rules)
		free(rule->operand);
	rules_clear(&run->recorded);
	VEC_EACH(region, &run->regions) {
		free(region->path);
		free(region->host);
		free(region->alias);
	}
	free(run->rules.items);
	free(run->regions.items);
	free(run->old_home);
	free(run->old_project);
	free(run);
}

const struct region *past_run_region(const struct past_run *run, const char *path)
{
	AUTO_FREE char *above = xstrdup(path);

	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
		const struct region *region =
			bsearch(&(struct region){ .path = above }, run->regions.items,
				run->regions.count, sizeof(*region), compare_regions);

		if (region)
			return region;
	}
	return &run->regions.items[0];
}

const struct past_rule *past_run_setting(const struct past_run *run, enum directive_id id)
{
	for (size_t i = run->rules.count; i-- > 0;)
		if (run->rules.items[i].id == id)
			return &run->rules.items[i];
	return NULL;
}

enum network_mode past_run_network(const struct past_run *run)
{
	AUTO_FREE char *mode = json_text_at(json_object_get(run->plan, "network"), "mode");

	return strcmp(mode, "off") == 0	     ? NETWORK_OFF
	       : strcmp(mode, "filter") == 0 ? NETWORK_FILTER
					     : NETWORK_ON;
}
