#include "policy/language/outer.h"

#include "common/base/path.h"

/* before is what decides the same setting so far, or NULL for the default. */
static bool is_limit(const struct statement *statement, const struct statement *before,
		     const char *folder)
{
	/* `net` stands for a filter too. Like any grant, it needs approval. */
	return statement->id == D_NET || statement_is_stricter(statement, before) ||
	       (statement->id == D_RO && (path_below(statement->operand, folder) ?: "")[0]);
}

static int add_limits(struct layers *layers, struct policy *policy, const char *folder,
		      struct error *err)
{
	AUTO_FREE char *path = path_join(folder, PROJECT_FOLDER "/config");
	AUTO(layers_clear) struct layers whole = { 0 };
	struct statements limits = { 0 };
	struct reader reader = { .home = policy->home,
				 .base = folder,
				 .origin = ORIGIN_FILE,
				 .strength = STRENGTH_EXPLICIT,
				 .untrusted = true };
	int r = layers_add_file(&whole, policy, reader, path, err);

	if (r < 0)
		return r == -ENOENT ? 0 : r;
	VEC_EACH(statement, &whole.items[0]) {
		/* A later line of the file may override what its profile stands for. */
		if ((directives[statement->id].setting &&
		     statement != layers_last(&whole, statement->id)) ||
		    !is_limit(statement, layers_last(layers, statement->id), folder))
			continue;
		statement->outer = true;
		if (statement->id == D_RO)
			statement->manner = MANNER_DENY;
		VEC_PUSH(&limits, *statement);
		*statement = (struct statement){ .id = D_USE };
	}
	VEC_PUSH(layers, limits);
	return 0;
}

int outer_add_limits(struct layers *layers, struct policy *policy, struct error *err)
{
	int r = 0;

	VEC_EACH(folder, &policy->outer_projects)
		r = add_limits(layers, policy, *folder, err) ?: r;
	return r;
}
