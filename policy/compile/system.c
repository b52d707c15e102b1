/* What a fresh /run would take from programs: system files and PATH entries that lead into it. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/compile/search_path.h"

#define RESOLV_CONF "/etc/resolv.conf"
#define HOSTS "/etc/hosts"

static bool reaches_run(const struct resolution *target)
{
	VEC_EACH(link, &target->links)
		if (path_within(link->path, "/run"))
			return true;
	return path_within(target->path, "/run");
}

/* Such a folder holds other programs' sockets. */
static bool is_too_wide(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	return path_within("/run/user", path) || strcmp(parent, "/run/user") == 0 ||
	       path_within(path, INSIDE_DIR);
}

static void follow_into_run(struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (target.error || !reaches_run(&target) || is_too_wide(target.path) ||
	    compiler_suspect_link(compiler, &target))
		return;

	/* If the target is elsewhere, the claim is not placed and brings only its links. */
	struct claim *claim = claim_new(compiler, NULL, RIGHT_READ, &target);

	claim->rule = compiler_add_rule(compiler, D_RO, path, NULL);
	if (path_within(claim->path, "/run") &&
	    strcmp(claim_at(compiler, claim->path)->path, "/run") == 0)
		claim_place(compiler, claim);
}

static void replace_file(struct compiler *compiler, const char *path, const char *data)
{
	struct resolution target = compiler_resolve(compiler, path);
	struct claim *claim = claim_new(compiler, NULL, RIGHT_READ, &target);

	claim->rule = compiler->plan->net.mode_rule;
	claim->data = data;
	claim->directory = false;
	claim->elsewhere = true;
	if (!compiler_suspect_link(compiler, &claim->target))
		claim_place(compiler, claim);
}

void claims_add_system(struct compiler *compiler)
{
	static const char *const files[] = { "/etc/localtime", "/etc/nsswitch.conf" };
	const char *search_path = compiler->policy->hermetic ? "" : getenv("PATH") ?: "";
	AUTO(strings_clear) struct strings folders = search_path_split(search_path);

	if (compiler->plan->net.mode == NETWORK_ON) {
		follow_into_run(compiler, RESOLV_CONF);
		follow_into_run(compiler, HOSTS);
	} else {
		/* Rules go by name, so every name has to reach limen's server, and as written. */
		replace_file(compiler, RESOLV_CONF, "nameserver " INSIDE_NAMESERVER "\nsearch .\n");
		replace_file(compiler, HOSTS, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n");
	}
	ARRAY_EACH(file, files)
		follow_into_run(compiler, *file);
	VEC_EACH(folder, &folders)
		follow_into_run(compiler, *folder);
}
