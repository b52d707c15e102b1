#include "policy/tighten/former.h"

#include <limits.h>

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/language/statement.h"

static char *text_of(const json_t *object, const char *key)
{
	char *text = json_to_bytes(json_object_get(object, key));

	return text ? text : xstrdup("");
}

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
	static const char module[] = "module ";
	size_t i;
	const json_t *item;

	json_array_foreach(json_object_get(former->plan, "rules"), i, item) {
		struct former_rule rule = { .id = OWN_RULE,
					    .text = text_of(item, "text"),
					    .source = text_of(item, "source") };

		if (text_starts_with(rule.source, module))
			rule.module = rule.source + strlen(module);
		VEC_PUSH(&former->rules, rule);
	}
	json_array_foreach(json_object_get(former->plan, "directives"), i, item) {
		size_t index = json_integer_value(json_object_get(item, "rule"));
		AUTO_FREE char *name = text_of(item, "name");
		AUTO_FREE char *operand = text_of(item, "operand");
		const struct directive *directive = directive_find(name);

		if (!directive || index >= former->rules.count ||
		    former->rules.items[index].operand)
			continue;

		struct former_rule *rule = &former->rules.items[index];

		rule->id = (enum directive_id)(directive - directives);
		rule->operand = relocate(former, operand);
		rule->chosen =
			!rule->module && !text_starts_with(rule->source, "profile ") &&
			json_integer_value(json_object_get(item, "strength")) >= STRENGTH_EXPLICIT;
	}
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
		AUTO_FREE char *path = text_of(item, "path");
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
				   .old_home = text_of(plan, "home"),
				   .old_project = text_of(plan, "project"),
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
	VEC_EACH(rule, &former->rules) {
		free(rule->operand);
		free(rule->text);
		free(rule->source);
	}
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
	AUTO_FREE char *mode = text_of(json_object_get(former->plan, "network"), "mode");

	return strcmp(mode, "off") == 0	     ? NETWORK_OFF
	       : strcmp(mode, "filter") == 0 ? NETWORK_FILTER
					     : NETWORK_ON;
}
