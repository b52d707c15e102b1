/* What a run needs of limen-proxy. With secrets or `http` rules: starts it, has the sandbox trust
 * it, and keeps the values out of what the command is given. */
#include "supervisor/sandbox/feature.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "common/base/file.h"
#include "common/base/variables.h"
#include "supervisor/net/opened.h"
#include "supervisor/net/tls_names.h"
#include "supervisor/secrets/value.h"

enum {
	CERTIFICATE_LIMIT = 1 << 17
};

struct secrets {
	struct strings values; /* in the plan's order; empty where none is needed */
	struct proxy_process proxy;
	char *certificate, *bundle;
	struct plan launch; /* the plan, but for one mount */
	struct strings withheld, arguments;
};

static bool wanted(const struct plan *plan)
{
	return plan->proxy.secrets.count || plan->proxy.withheld.count ||
	       plan->net.mode == NETWORK_FILTER;
}

static json_t *setup_json(const struct secrets *secrets, const struct plan *plan)
{
	json_t *held = json_array(), *rules = json_array();
	time_t now = time(NULL), inside = plan->clock.set ? plan->clock.seconds : now;

	for (size_t i = 0; i < secrets->values.count; i++) {
		const char *name = plan->proxy.secrets.items[i].name;
		const char *value = secrets->values.items[i];
		AUTO_FREE char *stand_in = secret_stand_in(name, value);

		json_array_append_new(held, json_pack("{ss ss so}", "name", name, "stand_in",
						      stand_in, "value", json_from_bytes(value)));
	}
	VEC_EACH(web, &plan->net.web) {
		const struct rule *rule = &plan->rules.items[web->rule];
		AUTO_FREE char *text = xasprintf("%s  [%s]", rule->text, rule->source.text);

		if (web == plan->net.web.items || web[-1].rule != web->rule)
			json_array_append_new(rules,
					      json_pack("{ss so so}", "directive",
							directives[web->directive].name, "operand",
							json_from_bytes(rule->operand), "text",
							json_from_bytes(text)));
	}
	return must_alloc(json_pack("{so so so sI sI}", "secrets", held, "rules", rules, "roots",
				    json_from_bytes(plan->proxy.roots), "earliest",
				    (json_int_t)MIN(now, inside), "latest",
				    (json_int_t)MAX(now, inside)));
}

static int start_proxy(struct secrets *secrets, const struct plan *plan, struct error *err)
{
	AUTO_JSON json_t *json = setup_json(secrets, plan);
	AUTO_FREE char *text = must_alloc(json_dumps(json, JSON_COMPACT));
	AUTO_CLOSE int setup = memfd_create("limen", MFD_CLOEXEC);
	int r = setup < 0 ? -errno : file_write_fd(setup, text, strlen(text));

	if (r < 0)
		return fail_errno(err, -r, "cannot write the set-up of " PROXY_PROGRAM);
	lseek(setup, 0, SEEK_SET);
	r = proxy_process_start(&secrets->proxy, "requests", setup, err);
	if (r < 0)
		return r;
	secrets->certificate = xcalloc(CERTIFICATE_LIMIT + 1, 1);

	ssize_t size = TEMP_FAILURE_RETRY(
		recv(secrets->proxy.control, secrets->certificate, CERTIFICATE_LIMIT, 0));

	return size > 0 ? 0 : fail(err, EIO, PROXY_PROGRAM " did not start, so nothing ran");
}

static void complete_bundle(struct secrets *secrets, struct run_context *run)
{
	const struct proxy_plan *proxy = &run->plan->proxy;

	secrets->bundle = xasprintf("%s%s", proxy->bundle, secrets->certificate);
	secrets->launch = *run->launch;
	memset(&secrets->launch.mounts, 0, sizeof(secrets->launch.mounts));
	VEC_EACH(mount, &run->launch->mounts) {
		struct mount *copy = VEC_PUSH(&secrets->launch.mounts, *mount);

		if (mount->kind == MOUNT_DATA && strcmp(mount->path, proxy->bundle_path ?: "") == 0)
			copy->source = secrets->bundle;
	}
	run->launch = &secrets->launch;
}

static int prepare(void *state, struct run_context *run, struct error *err)
{
	const struct plan *plan = run->plan;
	struct secrets *secrets = state;

	if (!plan->proxy.roots)
		return 0;
	VEC_EACH(secret, &plan->proxy.secrets) {
		AUTO_FREE char *value = NULL;
		int r = secret_value(plan, secret, &value, err);

		if (r < 0)
			return r;
		strings_add(&secrets->values, value);
	}

	int r = start_proxy(secrets, plan, err);

	if (r == 0)
		complete_bundle(secrets, run);
	return r;
}

/* Other variables may hold a value too, and the caller's shell expands $KEY in the command. */
static void hide_values(struct secrets *secrets, struct run_context *run)
{
	const struct proxy_plan *proxy = &run->plan->proxy;

	VEC_EACH(entry, &proxy->withheld)
		strings_add(&secrets->withheld, *entry);
	for (size_t i = 0; i < secrets->values.count; i++) {
		const char *name = proxy->secrets.items[i].name, *value = secrets->values.items[i];
		AUTO_FREE char *stand_in = secret_stand_in(name, value);

		strings_addf(&secrets->withheld, "%s=%s", name, value);
		variables_set(&run->variables, name, stand_in);
	}
	VEC_EACH(variable, &run->variables) {
		const char *value = strchr(*variable, '=') + 1;
		AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));
		AUTO_FREE char *concealed =
			secrets_conceal(value, &secrets->withheld, &run->variables);

		/* A stand-in holds its variable's name, and a weak value may be a part of that. */
		if (strcmp(concealed, value) != 0 && !variables_get(&secrets->withheld, name))
			variables_set(&run->variables, name, concealed);
	}
	for (char *const *word = run->job.arguments; *word; word++) {
		AUTO_FREE char *concealed =
			secrets_conceal(*word, &secrets->withheld, &run->variables);

		strings_add(&secrets->arguments, concealed);
	}
	run->job.arguments = secrets->arguments.items;
	run->withheld = &secrets->withheld;
}

static int put_roots(const struct run_context *run, const char *path, const char *first,
		     struct error *err)
{
	AUTO_FREE char *text = xasprintf("%s%s", first, run->plan->proxy.user_bundles);

	return sandbox_put_file(run->sandbox, path, text, strlen(text), err);
}

static int start(void *state, struct run_context *run, struct error *err)
{
	struct secrets *secrets = state;
	int r = run->plan->net.mode == NETWORK_FILTER ? tls_names_start(run->net, &run->plan, err)
						      : 0;

	hide_values(secrets, run);
	if (r < 0 || !secrets->certificate)
		return r;
	opened_start(run->net, &secrets->proxy, &run->plan->proxy);
	return put_roots(run, INSIDE_ALL_ROOTS, secrets->bundle, err)
		       ?: put_roots(run, INSIDE_ADDED_ROOTS, secrets->certificate, err);
}

static void release(void *state, UNUSED struct error *err)
{
	struct secrets *secrets = state;

	proxy_process_stop(&secrets->proxy);
	strings_clear(&secrets->values);
	strings_clear(&secrets->withheld);
	strings_clear(&secrets->arguments);
	free(secrets->launch.mounts.items);
	free(secrets->certificate);
	free(secrets->bundle);
}

const struct feature secrets_feature = { sizeof(struct secrets), wanted, prepare, start,
					 .close = release };
