#include "policy/plan/summary.h"

#include "common/base/blank.h"
#include "common/base/path.h"
#include "policy/plan/marks.h"

const char *network_mode_name(enum network_mode mode)
{
	return mode == NETWORK_ON ? "on" : mode == NETWORK_OFF ? "off" : "filter";
}

size_t *plan_covered_mounts(const struct plan *plan)
{
	size_t *covered = xcalloc(plan->mounts.count, sizeof(*covered));
	struct node *mounted = NULL;

	for (size_t i = 0; i < plan->mounts.count; i++) {
		struct mount *mount = &plan->mounts.items[i];
		const struct mount *under = tree_inherited(tree_descend(mounted, mount->path));

		if (mount->kind == MOUNT_SYMLINK || mount->kind == MOUNT_DIR ||
		    mount->kind == MOUNT_FILE || mount->kind == MOUNT_SEAL)
			continue;
		covered[i] = under ? (size_t)(under - plan->mounts.items) + 1 : 0;
		tree_insert(&mounted, mount->path)->value = mount;
	}
	tree_free(mounted, NULL);
	return covered;
}

struct strings plan_variable_names(const struct plan *plan)
{
	struct strings names = { 0 };

	VEC_EACH(variable, &plan->environment)
		strings_addf(&names, "%.*s", (int)strcspn(*variable, "="), *variable);
	return names;
}

struct strings plan_public_command(const struct plan *plan)
{
	struct strings words = { 0 };

	VEC_EACH(word, &plan->command) {
		strings_add(&words, *word);
		blank_out(words.items[words.count - 1], &plan->passed, false);
	}
	return words;
}

static void expose_region(const struct plan *plan, const struct region *region,
			  struct strings *lines)
{
	const char *shown = region->host ?: region->path;
	AUTO_FREE char *name = path_abbreviate(shown, plan->home);
	size_t length;
	const struct mark *secret = marks_find(plan->secrets, shown, &length);

	if (region->right == RIGHT_SOCKET)
		strings_addf(lines, "The socket %s leads to a program outside.", name);
	else if (region->right == RIGHT_DEVICE)
		strings_addf(lines, "The device %s can be used.", name);
	else if (region->host && plan->rules.items[region->rule].directive == D_SSH_DIR)
		strings_addf(lines, "Any key in %s can be read and used.", name);
	else if (secret && !shown[length] && right_is_visible(region->right) &&
		 plan->rules.items[region->rule].stated)
		strings_addf(lines, "%s is granted by name: %s.", name, secret->note);
}

static void expose_variables(const struct plan *plan, struct strings *lines)
{
	size_t count = 0;

	VEC_EACH(value, &plan->passed) {
		bool withheld = false;

		VEC_EACH(entry, &plan->proxy.withheld)
			withheld |= strcmp(strchr(*entry, '=') + 1, *value) == 0;
		count += !withheld;
	}
	if (count)
		strings_addf(lines, "%zu variable%s beyond the standard ones can be read.", count,
			     count == 1 ? "" : "s");
	if (plan->net.mode == NETWORK_FILTER)
		VEC_EACH(secret, &plan->proxy.secrets)
			strings_addf(lines, "%s cannot be read, but it can be used at its hosts.",
				     secret->name);
}

struct strings plan_exposure(const struct plan *plan)
{
	struct strings lines = { 0 };

	strings_add(&lines, "The kernel is shared with the host.");
	if (plan->net.mode == NETWORK_ON)
		strings_add(&lines, "The network is open, local services included: whatever can be "
				    "read can be sent.");
	else if (plan->net.mode == NETWORK_FILTER)
		strings_add(&lines, "Whatever can be read can be sent to the allowed hosts.");
	if (right_is_visible(plan_region(plan, "/")->right))
		strings_add(&lines, "The host outside the homes is readable, /etc included.");
	if (right_is_visible(plan_region(plan, plan->home)->right))
		strings_add(&lines, "Your home is readable, except for the secrets limen knows.");
	if (plan_region(plan, plan->project)->right == RIGHT_WRITE)
		strings_add(&lines,
			    "The project is writable, and you may later run what is in it.");
	VEC_EACH(region, &plan->regions)
		expose_region(plan, region, &lines);
	expose_variables(plan, &lines);
	if (plan->sensor == SENSOR_OFF)
		strings_add(&lines, "Nothing is watched, so no denial is recorded.");
	return lines;
}
