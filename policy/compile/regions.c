/* Writes the winning claims into the plan. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/compile/search_path.h"
#include "policy/plan/marks.h"

static bool is_fresh(enum right right)
{
	return !right_is_visible(right) && right != RIGHT_MASKED;
}

/* Hiding /tmp or the home leaves them fresh, and inside a fresh place there is nothing to mask. */
static void relax_mask(struct claim *mask, const struct claim *ground)
{
	for (const struct claim *under = mask->beaten; under; under = under->beaten) {
		if (is_fresh(under->right)) {
			mask->right = under->right;
			mask->elsewhere = under->elsewhere;
			mask->directory = true;
			return;
		}
	}
	if (!right_is_visible(ground->right)) {
		mask->right = ground->right;
		mask->redundant = true;
	}
}

static char *alias_of(const struct claim *claim)
{
	const struct statement *statement = claim->statement;

	return claim->grant && !claim->elsewhere && claim->target.links.count && statement &&
			       statement->operand[0] == '/'
		       ? xstrdup(statement->operand)
		       : NULL;
}

static void add_regions(struct plan *plan, const struct node *node)
{
	struct claim *claim = node->value;

	if (claim && claim->right == RIGHT_MASKED)
		relax_mask(claim, tree_inherited(node->parent));
	if (claim) {
		const char *host = claim_substitute(claim);

		VEC_PUSH(&plan->regions, { .path = xstrdup(claim->path),
					   .host = host ? xstrdup(host) : NULL,
					   .right = claim->right,
					   .rule = claim->rule,
					   .alias = alias_of(claim) });
	}
	TREE_EACH_CHILD(child, node)
		add_regions(plan, child);
}

static void mark_hides(struct compiler *compiler)
{
	VEC_EACH(slot, &compiler->claims) {
		const struct claim *claim = *slot;

		if (claim_is_hide(claim) && !claim->removed && claim->strength != STRENGTH_GLOB)
			marks_add(&compiler->plan->hides, claim->path, "", "")->rule = claim->rule;
	}
}

static void mark_routine(struct compiler *compiler, const struct statement *statement)
{
	AUTO_FREE char *path = path_join(compiler->policy->project, statement->operand);
	const char *pattern;
	AUTO_FREE char *base = compiler_split_glob(compiler, path, &pattern);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, base);
	struct mark *mark = marks_add(&compiler->plan->routine, target.path, pattern, "");

	mark->occasion = OCCASION_ANY;
	mark->lowers_alert = statement->origin == ORIGIN_SHIPPED_MODULE;
}

/* Shells look at each folder on PATH, whether or not it is there. */
static void mark_search_path(const struct compiler *compiler)
{
	struct plan *plan = compiler->plan;
	AUTO(strings_clear) struct strings folders = search_path_split(getenv("PATH") ?: "");

	VEC_EACH(folder, &folders) {
		if (right_is_visible(plan_region(plan, *folder)->right))
			continue;

		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, *folder);

		marks_add(&plan->routine, target.path, "", "")->occasion = OCCASION_LOOKUP;
	}
}

static const char *choose_start(const struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	const char *choices[] = { policy->cwd, policy->project };

	ARRAY_EACH(choice, choices) {
		const struct region *region = plan_region(compiler->plan, *choice);

		if (path_within(*choice, policy->project) && right_is_visible(region->right) &&
		    !region->host)
			return *choice;
	}
	return policy->home;
}

void regions_build(struct compiler *compiler)
{
	struct plan *plan = compiler->plan;

	add_regions(plan, compiler->tree);
	VEC_EACH(region, &plan->regions)
		tree_insert(&plan->index, region->path)->value = region;

	const struct region *own = plan_region(plan, INSIDE_DIR);

	if (own->right != RIGHT_SCRATCH || tree_find(plan->index, INSIDE_DIR))
		compiler->result = fail(compiler->err, EINVAL,
					"%s: limen needs a fresh /run for " INSIDE_DIR
					"; name the files in it that you need",
					plan->rules.items[own->rule].source.text);

	mark_hides(compiler);
	mark_search_path(compiler);
	VEC_EACH(statement, &compiler->policy->statements)
		if (statement->id == D_ROUTINE)
			mark_routine(compiler, statement);
	plan->cwd = xstrdup(choose_start(compiler));
}
