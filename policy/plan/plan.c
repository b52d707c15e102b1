#include "policy/plan/plan.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/plan/marks.h"

const char *const sensor_names[SENSOR_COUNT] = {
	[SENSOR_AUTO] = "auto",	      [SENSOR_EBPF] = "ebpf", [SENSOR_SHIM] = "shim",
	[SENSOR_SECCOMP] = "seccomp", [SENSOR_OFF] = "off",
};

const char *const right_names[RIGHT_COUNT] = {
	[RIGHT_WRITE] = "write",     [RIGHT_READ] = "read",	   [RIGHT_OVERLAY] = "overlay",
	[RIGHT_SCRATCH] = "scratch", [RIGHT_THROWAWAY] = "veiled", [RIGHT_ABSENT] = "absent",
	[RIGHT_MASKED] = "masked",   [RIGHT_KERNEL] = "kernel",	   [RIGHT_DEVICE] = "device",
	[RIGHT_SOCKET] = "socket",
};

const char *const mount_kind_names[MOUNT_SEAL + 1] = {
	[MOUNT_BIND] = "rw",	     [MOUNT_RO_BIND] = "ro",	  [MOUNT_DEV_BIND] = "device",
	[MOUNT_OVERLAY] = "overlay", [MOUNT_TMPFS] = "tmpfs",	  [MOUNT_MASK_FILE] = "mask",
	[MOUNT_DATA] = "data",	     [MOUNT_SYMLINK] = "symlink", [MOUNT_DIR] = "dir",
	[MOUNT_PROC] = "proc",	     [MOUNT_DEV] = "dev",	  [MOUNT_SEAL] = "seal",
	[MOUNT_FILE] = "file",
};

static void free_lists(struct plan *plan)
{
	rules_clear(&plan->rules);
	VEC_EACH(region, &plan->regions) {
		free(region->path);
		free(region->host);
		free(region->alias);
	}
	VEC_EACH(mount, &plan->mounts) {
		free(mount->source);
		free(mount->path);
	}
	VEC_EACH(request, &plan->requests) {
		free(request->text);
		free(request->detail);
	}
	VEC_EACH(item, &plan->setup) {
		free(item->what);
		free(item->option);
	}
	free(plan->setup.items);
	free(plan->regions.items);
	free(plan->mounts.items);
	free(plan->requests.items);
	free(plan->net.rules.items);
	free(plan->net.host_ports.items);
	free(plan->net.published.items);
	web_rules_clear(&plan->net.web);
	proxy_plan_clear(&plan->proxy);
}

void plan_free(const struct plan *finished)
{
	struct plan *plan = (struct plan *)finished;

	if (!plan)
		return;
	free_lists(plan);
	strings_clear(&plan->command);
	strings_clear(&plan->environment);
	strings_clear(&plan->passed);
	strings_clear(&plan->git_configs);
	strings_clear(&plan->directories);
	strings_clear(&plan->warnings);
	free(plan->cwd);
	free(plan->project);
	free(plan->configured);
	free(plan->git_folder);
	free(plan->husky_folder);
	free(plan->home);
	free(plan->account_home);
	free(plan->hard_links.items);
	free(plan->agent);
	tree_free(plan->index, NULL);
	marks_free(plan->hides);
	marks_free(plan->secrets);
	marks_free(plan->executed);
	marks_free(plan->other_names);
	marks_free(plan->routine);
	free(plan);
}

bool region_is_temporary(const struct region *region)
{
	return region->right == RIGHT_SCRATCH &&
	       (text_ends_with(region->path, "/tmp") || strcmp(region->path, "/dev/shm") == 0);
}

const struct region *plan_region(const struct plan *plan, const char *path)
{
	return tree_inherited(tree_descend(plan->index, path));
}

const struct mark *plan_hiding_mark(const struct plan *plan, const struct region *region,
				    const char *path)
{
	size_t length;
	const struct mark *mark = marks_find(plan->hides, path, &length);

	if (mark && length > strlen(region->path))
		return mark;
	/* A folder that stands in for the host's holds the sandbox's own secrets. */
	if (region->host || !right_is_visible(region->right))
		return NULL;
	mark = marks_find(plan->secrets, path, &length);
	return mark && length > strlen(region->path) ? mark : NULL;
}

char *plan_mark_pattern(const struct mark *mark)
{
	char *pattern = xstrdup("");

	VEC_EACH(part, &mark->glob.parts) {
		AUTO_FREE char *start = pattern;

		pattern = xasprintf("%s%s%s", start, start[0] ? "/" : "", *part);
	}
	return pattern;
}

bool plan_is_vital_to_git(const struct plan *plan, const char *path)
{
	static const char *const vital[] = { "HEAD", "objects", "objects/pack", "refs",
					     "refs/heads" };

	return plan->git_folder &&
	       name_index(vital, ARRAY_SIZE(vital), path_below(path, plan->git_folder)) >= 0;
}

const char *plan_setting(const struct plan *plan, enum directive_id id)
{
	return plan->settings[id] < 0 ? NULL : plan->rules.items[plan->settings[id]].operand;
}

int64_t plan_value(const struct plan *plan, enum directive_id id)
{
	return plan->settings[id] < 0 ? -1 : plan->rules.items[plan->settings[id]].value;
}

static void add_port(struct plan *plan, enum directive_id id, const char *operand, unsigned rule)
{
	struct net_port port = { (uint16_t)strtoul(operand, NULL, 10), rule };

	if (id == D_HOST_PORT) {
		VEC_PUSH(&plan->net.host_ports, port);
		return;
	}
	VEC_EACH(published, &plan->net.published)
		if (published->port == port.port)
			return;
	VEC_PUSH(&plan->net.published, port);
}

/* One that somebody wrote allows its hosts too. A shipped module's key opens none. */
static void add_web_rule(struct plan *plan, unsigned index)
{
	const struct rule *rule = &plan->rules.items[index];
	struct web_rules *web = &plan->net.web;
	struct error checked_before = { 0 };
	size_t first = web->count;

	if (web_rules_add(web, rule->directive, rule->operand, index, &checked_before) < 0 ||
	    rule->source.kind == SOURCE_MODULE)
		return;
	for (const struct web_rule *added = web->items + first; added < web->items + web->count;
	     added++) {
		if (!net_pattern_is_loopback(&added->pattern))
			VEC_PUSH(&plan->net.rules, { NET_ALLOW, added->pattern, index });
		else if (plan->net.mode == NETWORK_FILTER)
			VEC_PUSH(&plan->net.host_ports, { (uint16_t)added->pattern.port, index });
	}
}

bool plan_voids_host(const struct plan *plan, unsigned rule)
{
	const char *hosts = plan_setting(plan, D_MODULE_HOSTS);

	return plan->rules.items[rule].directive == D_NET &&
	       plan->rules.items[rule].source.kind == SOURCE_MODULE && hosts &&
	       strcmp(hosts, "off") == 0;
}

void plan_add_network_rule(struct plan *plan, unsigned rule)
{
	enum directive_id id = plan->rules.items[rule].directive;
	const char *operand = plan->rules.items[rule].operand;

	if (plan_voids_host(plan, rule))
		return;
	if (id == D_SECRET || id == D_HTTP)
		add_web_rule(plan, rule);
	if (id == D_HOST_PORT || id == D_PUBLISH)
		add_port(plan, id, operand, rule);
	if (id != D_NET && id != D_NET_DENY && (id != D_ROUTINE || operand[0] == '/'))
		return;

	struct net_rule added = {
		.action = id == D_NET	     ? NET_ALLOW
			  : id == D_NET_DENY ? NET_DENY
					     : NET_ROUTINE,
		.rule = rule,
	};
	struct error checked_before = { 0 };

	if (net_pattern_parse(operand, &added.pattern, &checked_before) == 0)
		VEC_PUSH(&plan->net.rules, added);
}
