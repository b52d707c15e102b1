/* Turns `hide` rules into claims on what exists, and into marks for what may appear later.
 * A persisted folder and the key folder have two names each, and a rule for one covers both. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/plan/marks.h"

struct hider {
	struct compiler *compiler;
	struct node *by_name, *by_host; /* the claims that show one folder in place of another */
	VEC(struct glob_search) searches;
};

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

static void add_search(struct hider *hider, const struct statement *statement, const char *base,
		       const char *pattern)
{
	AUTO_RESOLUTION struct resolution folder = compiler_resolve(hider->compiler, base);

	mark_hidden(hider->compiler, statement, folder.path, pattern);
	if (folder.error == EACCES)
		hide_path(hider->compiler, statement, base)->strength = STRENGTH_GLOB;
	VEC_PUSH(&hider->searches,
		 { .glob = glob_compile(pattern), .base = TAKE(folder.path), .owner = statement });
}

static void hide_twin(struct hider *hider, const struct statement *statement, const char *base,
		      const char *pattern)
{
	if (pattern[0])
		add_search(hider, statement, base, pattern);
	else
		hide_path(hider->compiler, statement, base)->twin = true;
}

/* The other checkouts of the repository are shown too, and hold the same kinds of file. */
static void hide_in_other_checkouts(struct hider *hider, const struct statement *statement,
				    const char *base, const char *pattern)
{
	const struct policy *policy = hider->compiler->policy;
	const char *own = NULL, *rest = NULL;

	VEC_EACH(checkout, &policy->checkouts) {
		const char *below = path_below(base, *checkout);

		if (below && (!rest || below > rest)) {
			own = *checkout;
			rest = below;
		}
	}
	if (!rest || (!rest[0] && !pattern[0]))
		return;
	VEC_EACH(checkout, &policy->checkouts) {
		AUTO_FREE char *twin = path_join(*checkout, rest);

		if (*checkout != own)
			hide_twin(hider, statement, twin, pattern);
	}
}

static void gather_hide(struct hider *hider, const struct statement *statement)
{
	const char *pattern = "";
	AUTO_FREE char *base =
		statement->manner == MANNER_DENY
			? xstrdup(statement->operand)
			: compiler_split_glob(hider->compiler, statement->operand, &pattern);
	const struct claim *stand_in = tree_inherited(tree_descend(hider->by_name, base));
	AUTO_FREE char *backing = stand_in ? claim_backing(stand_in, base) : NULL;

	if (pattern[0])
		add_search(hider, statement, base, pattern);
	else
		hide_path(hider->compiler, statement, base);
	if (backing)
		hide_twin(hider, statement, backing, pattern);
	hide_in_other_checkouts(hider, statement, base, pattern);
}

/* Hiding the whole folder under its own name leaves the other name working. */
static void hide_other_name(struct hider *hider, const struct claim *mask)
{
	const struct claim *stand_in = tree_inherited(tree_descend(hider->by_host, mask->path));
	const char *rest = stand_in ? path_below(mask->path, stand_in->target.path) : "";

	if (!rest[0])
		return;

	struct claim *twin = hide_path(hider->compiler, mask->statement, mask->path);

	free(twin->path);
	twin->path = path_join(stand_in->path, rest);
	twin->strength = mask->strength;
	twin->twin = twin->elsewhere = true;
}

void claims_gather_hides(struct compiler *compiler)
{
	struct hider hider = { .compiler = compiler };
	size_t first = compiler->claims.count;

	VEC_EACH(claim, &compiler->claims) {
		if (claim_substitute(*claim)) {
			tree_insert(&hider.by_name, (*claim)->path)->value = *claim;
			tree_insert(&hider.by_host, (*claim)->target.path)->value = *claim;
		}
	}
	VEC_EACH(statement, &compiler->policy->statements)
		if (statement->id == D_HIDE)
			gather_hide(&hider, statement);
	glob_walk(hider.searches.items, hider.searches.count);
	VEC_EACH(search, &hider.searches) {
		hide_matches(compiler, search);
		glob_search_clear(search);
	}
	for (size_t i = first, end = compiler->claims.count; i < end; i++)
		hide_other_name(&hider, compiler->claims.items[i]);
	free(hider.searches.items);
	tree_free(hider.by_name, NULL);
	tree_free(hider.by_host, NULL);
}

/* A link cannot be pinned by a mount, and without it the next run would not find the target. */
static void warn_of_loose_link(struct compiler *compiler, const struct claim *mask)
{
	AUTO_FREE char *folder = path_parent(mask->path);
	const struct link *link = compiler_suspect_link(compiler, &mask->target);

	if (!link || mask->target.error || !right_is_visible(claim_at(compiler, folder)->right))
		return;
	for (const struct claim *other = mask->beaten; other; other = other->beaten)
		if (other->right == RIGHT_MASKED &&
		    !compiler_suspect_link(compiler, &other->target))
			return;
	compiler_warn(compiler, mask->rule,
		      "holds only while the link %s stays, which a sandbox can remove; hide %s too",
		      link->path, mask->path);
}

void claims_check_hides(struct compiler *compiler)
{
	VEC_EACH(claim, &compiler->claims)
		if (claim_is_hide(*claim) && claim_at(compiler, (*claim)->path) == *claim)
			warn_of_loose_link(compiler, *claim);
}
