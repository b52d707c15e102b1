/* Turns `hide` rules into claims on what exists, and into marks for what may appear later. */
#include "policy/plan/compiler.h"
#include "policy/plan/marks.h"

static void mark_hidden(struct compiler *compiler, const struct statement *statement,
			const char *base, const char *pattern)
{
	marks_add(&compiler->plan->hides, base, pattern, "")->rule =
		compiler_rule_of(compiler, statement);
}

static struct claim *hide_path(struct compiler *compiler, const struct statement *statement,
			       const char *path)
{
	struct resolution target = compiler_resolve(compiler, path);

	/* A sandbox could lock a folder to shake off the rule, and unlock it in the next run. */
	if (target.error == EACCES && target.reached) {
		AUTO_FREE char *locked = xstrndup(target.path, target.reached);

		resolution_clear(&target);
		target = compiler_resolve(compiler, locked);
	}
	return claim_new(compiler, statement, RIGHT_MASKED, &target);
}

static void hide_matches(struct compiler *compiler, const struct glob_search *search)
{
	const struct statement *statement = search->owner;

	VEC_EACH(path, &search->matches)
		hide_path(compiler, statement, *path)->strength = STRENGTH_GLOB;
	VEC_EACH(path, &search->unreadable) {
		struct claim *claim = hide_path(compiler, statement, *path);

		claim->strength = STRENGTH_GLOB;
		compiler_warn(compiler, claim->rule, "cannot search %s, so all of it is hidden",
			      *path);
	}
}

void claims_gather_hides(struct compiler *compiler)
{
	VEC(struct glob_search) searches = { 0 };

	VEC_EACH(statement, &compiler->policy->statements) {
		if (statement->id != D_HIDE)
			continue;

		const char *pattern;
		AUTO_FREE char *base = compiler_split_glob(compiler, statement->operand, &pattern);

		if (!pattern[0] || statement->manner == MANNER_DENY) {
			hide_path(compiler, statement, statement->operand);
			continue;
		}

		AUTO_RESOLUTION struct resolution folder = compiler_resolve(compiler, base);

		mark_hidden(compiler, statement, folder.path, pattern);
		if (folder.error == EACCES)
			hide_path(compiler, statement, base)->strength = STRENGTH_GLOB;
		VEC_PUSH(&searches, { .glob = glob_compile(pattern),
				      .base = TAKE(folder.path),
				      .owner = statement });
	}
	glob_walk(searches.items, searches.count);
	VEC_EACH(search, &searches) {
		hide_matches(compiler, search);
		glob_search_clear(search);
	}
	free(searches.items);
}
