#include "supervisor/cli/dry_run.h"

#include <string.h>

#include "common/base/text.h"
#include "policy/plan/summary.h"

struct page {
	const struct plan *plan;
	FILE *out;
	const char *heading; /* printed with the section's first line, so empty ones vanish */
};

static PRINTF(2, 3) void line(struct page *page, const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *safe = text_escape(text);

	if (page->heading)
		fprintf(page->out, "\n%s:\n", TAKE(page->heading));
	fprintf(page->out, "  %s\n", safe);
}

static const struct rule *rule_at(const struct page *page, unsigned index)
{
	return &page->plan->rules.items[index];
}

static void setting(struct page *page, const char *label, enum directive_id id, const char *value)
{
	int rule = page->plan->settings[id];

	if (rule < 0)
		return;
	value = value ?: plan_setting(page->plan, id);
	if (rule_at(page, (unsigned)rule)->layer == 0)
		line(page, "%s: %s", label, value);
	else
		line(page, "%s: %s  [%s]", label, value,
		     rule_at(page, (unsigned)rule)->source.text);
}

static void print_settings(struct page *page, const char *sensor)
{
	static const char *const networks[] = { "enabled", "disabled", "filtered" };
	static const bool shown_apart[DIRECTIVE_COUNT] = {
		[D_PROFILE] = true, [D_AGENT] = true,	[D_NETWORK] = true, [D_HOST] = true,
		[D_CWD] = true,	    [D_HOME] = true,	[D_TRACE] = true,   [D_SSH_DIR] = true,
		[D_ENV_ALL] = true, [D_COMMAND] = true,
	};
	const struct plan *plan = page->plan;
	AUTO_FREE char *hidden = xasprintf("hidden behind tmpfs at %s", plan->home);
	bool throwaway = plan_region(plan, plan->home)->right == RIGHT_THROWAWAY;

	page->heading = "Settings";
	setting(page, "profile", D_PROFILE, NULL);
	setting(page, "agent", D_AGENT, NULL);
	line(page, "network: %s", networks[plan->net.mode]);
	setting(page, "host root", D_HOST, NULL);
	line(page, "working directory: %s", plan->cwd);
	if (strcmp(plan->cwd, plan->project) != 0)
		line(page, "project: %s", plan->project);
	setting(page, "project access", D_CWD, NULL);
	setting(page, "home", D_HOME,
		throwaway ? hidden : right_names[plan_region(plan, plan->home)->right]);
	setting(page, "sensor", D_TRACE, sensor);
	for (enum directive_id id = 0; id < DIRECTIVE_COUNT; id++)
		if (!shown_apart[id])
			setting(page, directives[id].name, id, NULL);
	if (plan->hermetic)
		line(page, "hermetic: yes");
}

static void print_ssh(struct page *page)
{
	page->heading = "SSH";
	VEC_EACH(region, &page->plan->regions) {
		if ((int)region->rule != page->plan->settings[D_SSH_DIR] ||
		    region->right != RIGHT_WRITE)
			continue;
		line(page, "writable %skeys:", rule_at(page, region->rule)->layer ? "" : "shared ");
		line(page, "  %s -> %s", region->host ?: region->path, region->path);
	}
	if (page->heading)
		line(page, "no key folder");
}

static void print_regions(struct page *page, const char *heading, enum right right)
{
	page->heading = heading;
	VEC_EACH(region, &page->plan->regions) {
		const char *host = region->host ?: region->path;

		if (region->right != right || region->rule == page->plan->net.mode_rule)
			continue;
		if (right_is_visible(right))
			line(page, "%s -> %s", host, region->path);
		else
			line(page, "%s", region->path);
		if (region->alias)
			line(page, "%s -> %s", host, region->alias);
	}
}

static void print_hidden(struct page *page)
{
	page->heading = "Hidden";
	VEC_EACH(region, &page->plan->regions)
		if (!right_is_visible(region->right) && region->right != RIGHT_SCRATCH)
			line(page, "%s%s", region->path,
			     region->right == RIGHT_THROWAWAY ? "  (writes are thrown away)" : "");
}

static void print_rule(struct page *page, unsigned index)
{
	line(page, "%s  [%s]", rule_at(page, index)->text, rule_at(page, index)->source.text);
}

static void print_network(struct page *page)
{
	const struct net_policy *net = &page->plan->net;

	page->heading = "Network";
	print_rule(page, net->mode_rule);
	if (net->mode == NETWORK_ON)
		return;
	VEC_EACH(rule, &net->rules)
		if ((net->mode == NETWORK_FILTER || rule->action == NET_ROUTINE) &&
		    !rule_opens_hosts(rule_at(page, rule->rule)))
			print_rule(page, rule->rule);
	VEC_EACH(port, &net->host_ports)
		if (!rule_opens_hosts(rule_at(page, port->rule)))
			print_rule(page, port->rule);
	VEC_EACH(port, &net->published)
		print_rule(page, port->rule);
	page->heading = "Secrets and requests";
	for (unsigned i = 0; i < page->plan->rules.count; i++)
		if (rule_opens_hosts(rule_at(page, i)) ||
		    rule_at(page, i)->directive == D_SECRET_FROM)
			print_rule(page, i);
}

static char *describe_mount(const struct mount *mount)
{
	const char *kind = mount_kind_names[mount->kind];

	if (mount->kind == MOUNT_SYMLINK)
		return xasprintf("symlink %s -> %s", mount->path, mount->source);
	if (mount->kind == MOUNT_SEAL)
		return xasprintf("make %s read-only", mount->path);
	if (mount->kind == MOUNT_TMPFS && !(mount->mode & 0444))
		kind = "mask";
	return xasprintf("%s %s -> %s", kind,
			 mount->source && !mount_holds_text(mount) ? mount->source : "(virtual)",
			 mount->path);
}

static char *remark_on(const struct plan *plan, const struct mount *mount, size_t covered)
{
	const struct region *region = plan_region(plan, mount->path);
	bool own = strcmp(region->path, mount->path) == 0;
	AUTO_FREE char *covers = covered ? xasprintf("; covers %zu", covered) : xstrdup("");

	if (own && region->alias)
		return xasprintf("; target of %s%s", region->alias, covers);
	if (!own && mount->kind == MOUNT_BIND && !region->host)
		return xasprintf("; pinned against renaming%s", covers);
	return TAKE(covers);
}

static void print_mounts(struct page *page)
{
	const struct plan *plan = page->plan;
	AUTO_FREE size_t *covered = plan_covered_mounts(plan);

	page->heading = "Mount order and permission sources";
	line(page, "Later mounts replace earlier access at their destination.");
	fputc('\n', page->out);
	for (size_t i = 0; i < plan->mounts.count; i++) {
		const struct mount *mount = &plan->mounts.items[i];
		const struct rule *rule = rule_at(page, mount->rule);
		AUTO_FREE char *what = describe_mount(mount);
		AUTO_FREE char *remark = remark_on(plan, mount, covered[i]);

		line(page, "%zu. %s", i + 1, what);
		line(page, "%*s[%s: %s%s]", snprintf(NULL, 0, "%zu. ", i + 1), "",
		     rule->source.text, rule->text, remark);
	}
}

static void print_lines(struct page *page, const char *heading, const struct strings *lines)
{
	page->heading = heading;
	VEC_EACH(text, lines)
		line(page, "%s", *text);
}

static void print_setup(struct page *page, const char *heading, bool carried)
{
	page->heading = heading;
	VEC_EACH(item, &page->plan->setup)
		if ((item->fate == SETUP_CARRIED) == carried)
			line(page, "%s  [%s]", item->what, item->option);
}

static void print_requests(struct page *page, bool approved)
{
	page->heading = approved ? "Project grants (approved)"
				 : "Project grants (a run needs approval first)";
	VEC_EACH(request, &page->plan->requests)
		line(page, "%s  [%s]%s%s", request->text, rule_at(page, request->rule)->source.text,
		     request->why ? "  far-reaching: " : "", request->why ?: "");
}

static void print_text(const struct plan *plan, const char *sensor, bool approved, FILE *out)
{
	struct page page = { plan, out, "Command" };
	AUTO(strings_clear) struct strings words = plan_public_command(plan);
	AUTO(strings_clear) struct strings names = plan_variable_names(plan);
	AUTO(strings_clear) struct strings exposed = plan_exposure(plan);
	AUTO_FREE char *command = text_shell_line(words.items);
	AUTO_FREE char *variables = text_shell_line(names.items);

	fputs("limen dry run\n", out);
	line(&page, "%s", command);
	print_settings(&page, sensor);
	print_ssh(&page);
	print_regions(&page, "Writable host paths", RIGHT_WRITE);
	print_regions(&page, "Read-only host paths", RIGHT_READ);
	print_regions(&page, "Host paths whose writes are held aside", RIGHT_OVERLAY);
	print_regions(&page, "Sockets", RIGHT_SOCKET);
	print_regions(&page, "Devices", RIGHT_DEVICE);
	print_regions(&page, "Writable scratch", RIGHT_SCRATCH);
	print_hidden(&page);
	print_network(&page);
	page.heading = "Variables";
	line(&page, "%s", variables);
	print_setup(&page, "Carried from your set-up, and what withholds it", true);
	print_setup(&page, "Withheld from your set-up, and what brings it in", false);
	print_mounts(&page);
	print_lines(&page, "Folders that a run creates", &plan->directories);
	print_lines(&page, "What stays exposed", &exposed);
	print_requests(&page, approved);
}

int dry_run_print(const struct plan *plan, const char *format, const char *sensor, bool approved,
		  FILE *out, struct error *err)
{
	if (format && strcmp(format, "json") == 0) {
		AUTO_JSON json_t *json = plan_to_json(plan);

		json_object_set_new(json, "sensor", json_string(sensor));
		json_object_set_new(json, "approved", json_boolean(approved));
		json_dumpf(json, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		fputc('\n', out);
	} else {
		print_text(plan, sensor, approved, out);
	}
	if (fflush(out) != 0 || ferror(out))
		return fail_errno(err, errno, "cannot print the plan");
	return 0;
}
