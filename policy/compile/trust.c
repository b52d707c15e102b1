/* Whom the proxy trusts, and how programs inside come to trust the proxy. */
#include "common/base/path.h"
#include "common/base/variables.h"
#include "policy/compile/carried.h"
#include "policy/compile/compiler.h"

static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

static const struct {
	const char *name, *file;
} variables[] = {
	{ "SSL_CERT_FILE", INSIDE_ALL_ROOTS },
	{ "CURL_CA_BUNDLE", INSIDE_ALL_ROOTS },
	{ "REQUESTS_CA_BUNDLE", INSIDE_ALL_ROOTS },
	{ "PIP_CERT", INSIDE_ALL_ROOTS },
	{ "GIT_SSL_CAINFO", INSIDE_ALL_ROOTS },
	{ "CARGO_HTTP_CAINFO", INSIDE_ALL_ROOTS },
	{ "AWS_CA_BUNDLE", INSIDE_ALL_ROOTS },
	{ "NIX_SSL_CERT_FILE", INSIDE_ALL_ROOTS },
	/* These add to a program's own roots, and it reads all of them as it starts. */
	{ "NODE_EXTRA_CA_CERTS", INSIDE_ADDED_ROOTS },
	{ "DENO_CERT", INSIDE_ADDED_ROOTS },
	{ "CODEX_CA_CERTIFICATE", INSIDE_ADDED_ROOTS },
};

static void add_file(const struct compiler *compiler, char **pile, const char *path)
{
	AUTO_FREE char *more = certificates_read(compiler, path);
	AUTO_FREE char *before = *pile;

	*pile = xasprintf("%s%s", before, strstr(before, more) ? "" : more);
}

/* The mount goes over a file that is visible already, so no right changes. */
static void find_system_bundle(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;

	ARRAY_EACH(path, system_bundles) {
		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, *path);
		const struct region *region = plan_region(plan, target.path);

		if (target.error)
			continue;
		plan->proxy.bundle = certificates_read(compiler, target.path);
		if (region->right != RIGHT_READ || region->host)
			return;
		plan->proxy.bundle_path = xstrdup(target.path);
		mounts_insert(plan, MOUNT_DATA, "", target.path);
		return;
	}
	plan->proxy.bundle = xstrdup("");
}

static void find_roots(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;
	const char *named = getenv("SSL_CERT_FILE");

	plan->proxy.roots = xstrdup(plan->proxy.bundle);
	if (!named || !named[0])
		return;

	AUTO_FREE char *path = path_join(compiler->policy->cwd, named);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	AUTO_FREE char *option = compiler_path_option(compiler, D_RO, target.path);
	AUTO_FREE char *certificates = certificates_read(compiler, path);
	unsigned rule = plan->net.web.items[0].rule;

	if (plan_region(plan, target.path)->right == RIGHT_WRITE)
		compiler_warn(compiler, rule,
			      "does not trust SSL_CERT_FILE, which a run can write; move it, or "
			      "add %s",
			      option);
	else if (!certificates[0])
		compiler_warn(compiler, rule, "finds no certificate to trust in SSL_CERT_FILE");
	else
		add_file(compiler, &plan->proxy.roots, path);
}

/* Our variables outrank pip's and cargo's settings, whose authorities must not get lost. npm's
 * setting outranks them in turn; its own variable is slow, so it is only set if need be. */
static void add_from_settings(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;

	VEC_EACH(path, &plan->proxy.named_by_settings) {
		AUTO_FREE char *certificates = certificates_read(compiler, *path);

		if (strstr(plan->proxy.user_bundles, certificates))
			continue;
		if (!strstr(plan->proxy.bundle, certificates))
			add_file(compiler, &plan->proxy.user_bundles, *path);
		variables_set(&plan->environment, "npm_config_cafile", INSIDE_ALL_ROOTS);
	}
}

void trust_add_proxy(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;

	if (plan->net.mode != NETWORK_FILTER || !plan->net.web.count)
		return;
	find_system_bundle(compiler);
	find_roots(compiler);
	plan->proxy.user_bundles = xstrdup("");
	ARRAY_EACH(variable, variables) {
		const char *named = variables_get(&plan->environment, variable->name);
		AUTO_FREE char *path = named ? path_join(plan->cwd, named) : NULL;

		if (path && strcmp(path, plan->proxy.bundle_path ?: "") != 0)
			add_file(compiler, &plan->proxy.user_bundles, path);
		variables_set(&plan->environment, variable->name, variable->file);
	}
	add_from_settings(compiler);
}
