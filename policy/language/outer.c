#include "policy/language/outer.h"

#include "common/base/path.h"
#include "policy/language/module.h"

/* before is what decides the same setting so far, or NULL for the default. */
static bool is_limit(const struct statement *statement, const struct statement *before,
		     const char *folder)
{
	/* These stand for a filter too. Like any grant, they need approval. */
	if (statement->id == D_HTTP || statement->id == D_SECRET)
		return true;
	if (statement->id == D_NET)
		return !statement_in_module(statement);
	return statement_is_stricter(statement, before) ||
	       (statement->id == D_RO && (path_below(statement->operand, folder) ?: "")[0]);
}

/* The config with the modules that it uses, which do not count as this run's. */
static int read_whole(struct layers *whole, struct policy *policy, const char *folder,
		      struct error *err)
{
	AUTO_FREE char *path = path_join(folder, PROJECT_FOLDER "/config");
	AUTO(modules_clear) struct modules modules = { policy, folder, .user_modules = true };
	struct reader reader = { .home = policy->home,
				 .base = folder,
				 .origin = ORIGIN_FILE,
				 .strength = STRENGTH_EXPLICIT,
				 .untrusted = true };
	int r = layers_add_file(whole, policy, reader, path, err)
			?: modules_expand(&modules, whole, err);

	strings_clear(&policy->modules);
	return r == -ENOENT ? 0 : r;
}

static void add_limit(struct statements *limits, const struct statement *statement, char *operand)
{
	struct statement *limit = VEC_PUSH(limits, *statement);

	limit->operand = operand;
	limit->written = xstrdup(statement->written);
	limit->source = source_copy(&statement->source);
	limit->words = (struct strings){ 0 };
	limit->outer = true;
	if (limit->id == D_RO)
		limit->manner = MANNER_DENY;
}

static int add_limits(struct layers *layers, struct policy *policy,
		      const struct outer_project *outer, struct error *err)
{
	AUTO(layers_clear) struct layers whole = { 0 };
	struct statements limits = { 0 };
	int r = read_whole(&whole, policy, outer->folder, err);

	VEC_EACH(layer, &whole) {
		VEC_EACH(statement, layer) {
			const char *rest = path_below(statement->operand, outer->folder);

			if ((directives[statement->id].setting &&
			     statement != layers_last(&whole, statement->id)) ||
			    !is_limit(statement, layers_last(layers, statement->id), outer->folder))
				continue;
			add_limit(&limits, statement, xstrdup(statement->operand));
			if (rest && outer->twin)
				add_limit(&limits, statement, path_join(outer->twin, rest));
		}
	}
	VEC_PUSH(layers, limits);
	return r;
}

int outer_add_limits(struct layers *layers, struct policy *policy, struct error *err)
{
	int r = 0;

	VEC_EACH(outer, &policy->outer_projects)
		r = add_limits(layers, policy, outer, err) ?: r;
	return r;
}
