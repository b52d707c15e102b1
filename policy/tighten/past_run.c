#include "policy/tighten/past_run.h"

#include <limits.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/language/statement.h"

static char *relocate(const struct former *former, const char *path)
{
	const char *rest = path[0] == '/' ? path_below(path, former->old_project) : NULL;

	if (rest && !path_within(former->old_home, former->old_project))
		return path_join(former->project, rest);
	rest = path[0] == '/' ? path_below(path, former->old_home) : NULL;
	return rest ? path_join(former->home, rest) : xstrdup(path);
}

char *former_move(const struct former *former, const char *path)
{
	char *moved = relocate(former, path), *end = moved;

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

static void read_rules(struct former *former)
{
	rules_from_json(former->plan, &former->recorded);
	VEC_EACH(rule, &former->recorded)
		VEC_PUSH(&former->rules,
			 { .id = rule->stated ? rule->directive : OWN_RULE,
			   .recorded = rule,
			   .operand = relocate(former, rule->operand),
			   .module = rule->source.kind == SOURCE_MODULE ? rule->source.name : NULL,
			   .chosen = rule_was_chosen(rule) });
}

static int compare_regions(const void *a, const void *b)
{
	return strcmp(((const struct region *)a)->path, ((const struct region *)b)->path);
}

static bool read_regions(struct former *former)
{
	size_t i;
	const json_t *item;

	json_array_foreach(json_object_get(former->plan, "regions"), i, item) {
		AUTO_FREE char *path = json_text_at(item, "path");
		size_t rule = json_integer_value(json_object_get(item, "rule"));
		int right = name_index(right_names, RIGHT_COUNT,
				       json_string_value(json_object_get(item, "right")));

		if (path[0] != '/' || right < 0 || rule >= former->rules.count)
			return false;
		VEC_PUSH(&former->regions, { .path = former_move(former, path),
					     .host = json_to_bytes(json_object_get(item, "host")),
					     .alias = json_to_bytes(json_object_get(item, "alias")),
					     .right = right,
					     .rule = rule });
	}
	if (former->regions.count == 0)
		return false;
	qsort(former->regions.items, former->regions.count, sizeof(struct region), compare_regions);
	return strcmp(former->regions.items[0].path, "/") == 0;
}

struct former *former_read(const json_t *plan, const char *home, const char *project)
{
	struct former *former = xcalloc(1, sizeof(*former));

	*former = (struct former){ .plan = plan,
				   .old_home = json_text_at(plan, "home"),
				   .old_project = json_text_at(plan, "project"),
				   .home = home,
				   .project = project };
	read_rules(former);
	if (former->old_home[0] == '/' && former->old_project[0] == '/' && read_regions(former) &&
	    former_setting(former, D_CWD))
		return former;
	former_free(former);
	return NULL;
}

void former_free(struct former *former)
{
	VEC_EACH(rule, &former->rules)
		free(rule->operand);
	rules_clear(&former->recorded);
	VEC_EACH(region, &former->regions) {
		free(region->path);
		free(region->host);
		free(region->alias);
	}
	free(former->rules.items);
	free(former->regions.items);
	free(former->old_home);
	free(former->old_project);
	free(former);
}

const struct region *former_region(const struct former *former, const char *path)
{
	AUTO_FREE char *above = xstrdup(path);

	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0') {
		const struct region *region =
			bsearch(&(struct region){ .path = above }, former->regions.items,
				former->regions.count, sizeof(*region), compare_regions);

		if (region)
			return region;
	}
	return &former->regions.items[0];
}

const struct former_rule *former_setting(const struct former *former, enum directive_id id)
{
	for (size_t i = former->rules.count; i-- > 0;)
		if (former->rules.items[i].id == id)
			return &former->rules.items[i];
	return NULL;
}

enum network_mode former_network(const struct former *former)
{
	AUTO_FREE char *mode = json_text_at(json_object_get(former->plan, "network"), "mode");

	return strcmp(mode, "off") == 0	     ? NETWORK_OFF
	       : strcmp(mode, "filter") == 0 ? NETWORK_FILTER
					     : NETWORK_ON;
}
