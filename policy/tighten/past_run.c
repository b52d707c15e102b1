#include "policy/tighten/past_run.h"

#include <limits.h>

#include "common/base/path.h"

static char *relocate(const struct past_run *run, const char *path)
{
	const char *rest = path[0] == '/' ? path_below(path, run->plan->project) : NULL;

	if (rest && !path_within(run->plan->home, run->plan->project))
		return path_join(run->project, rest);
	rest = path[0] == '/' ? path_below(path, run->plan->home) : NULL;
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

struct past_run *past_run_read(const json_t *json, const char *home, const char *project)
{
	struct plan *plan = plan_read(json);

	if (!plan)
		return NULL;

	struct past_run *run = xcalloc(1, sizeof(*run));

	*run = (struct past_run){ json, plan, home, project,
				  xcalloc(plan->rules.count + 1, sizeof(bool)) };
	VEC_EACH(rule, &plan->rules) {
		AUTO_FREE char *old = rule->operand;

		rule->operand = rule->directive == D_COMMAND ? TAKE(old) : relocate(run, old);
	}
	VEC_EACH(region, &plan->regions) {
		AUTO_FREE char *old = region->path;

		region->path = past_run_move(run, old);
	}
	if (plan_index_regions(plan) && plan_setting(plan, D_CWD))
		return run;
	past_run_free(run);
	return NULL;
}

void past_run_free(struct past_run *run)
{
	plan_free(run->plan);
	free(run->used);
	free(run);
}

const struct rule *past_run_setting(const struct past_run *run, enum directive_id id)
{
	return run->plan->settings[id] < 0 ? NULL
					   : &run->plan->rules.items[run->plan->settings[id]];
}
