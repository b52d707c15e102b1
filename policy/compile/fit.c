/* Drops the claims that have nothing to be mounted on. bubblewrap would create a mount point,
 * and in a writable folder that file would be left on the host. */
#include "policy/compile/compiler.h"

static bool mask_fits(struct compiler *compiler, struct claim *mask, const struct claim *ground)
{
	if (claim_substitute(ground)) {
		AUTO_FREE char *backing = claim_backing(ground, mask->path);
		AUTO_RESOLUTION struct resolution point = compiler_resolve(compiler, backing);

		mask->directory = point.error || S_ISDIR(point.status.st_mode);
		return !point.links.count &&
		       (!point.error || compiler_will_create(compiler, backing));
	}
	if (mask->elsewhere)
		return false;
	/* In a fresh place nothing is mounted, and the claim only lends its rule. */
	if (!mask->target.error || compiler_will_create(compiler, mask->path) ||
	    !right_is_visible(ground->right))
		return true;
	if (mask->strength != STRENGTH_GLOB && !mask->twin && !mask->statement->outer &&
	    !statement_in_module(mask->statement))
		compiler_warn(compiler, mask->rule, "is skipped: %s does not exist; %s", mask->path,
			      statement_path_advice(mask->statement)
				      ?: "if it appears, that is reported");
	return false;
}

static bool claim_fits(struct compiler *compiler, struct claim *claim, const struct claim *ground)
{
	if (claim->right == RIGHT_MASKED)
		return mask_fits(compiler, claim, ground);
	if (!claim_substitute(ground) && !(claim_is_writable(ground) && claim->elsewhere))
		return true;

	AUTO_FREE char *backing = claim_backing(ground, claim->path);
	AUTO_RESOLUTION struct resolution point = compiler_resolve(compiler, backing);
	const char *problem = NULL;

	/* In a folder that limen keeps for the sandbox, a missing mount point can be made. */
	if (point.links.count)
		problem = "leads through a link";
	else if (point.error && !(point.error == ENOENT && claim_substitute(ground)))
		problem = "does not exist; create it, and limen can mount on it";
	else if (!point.error && S_ISDIR(point.status.st_mode) != claim->directory)
		problem = claim->directory ? "is not a folder" : "is a folder";
	if (problem)
		compiler_warn(compiler, claim->rule, "is skipped: %s %s", backing, problem);
	return !problem;
}

static void fit_beneath(struct compiler *compiler, struct node *parent)
{
	const struct claim *ground = tree_inherited(parent);

	TREE_EACH_CHILD(node, parent) {
		for (struct claim *claim;
		     (claim = node->value) && !claim_fits(compiler, claim, ground);)
			node->value = claim->beaten;
		fit_beneath(compiler, node);
	}
}

void claims_fit(struct compiler *compiler)
{
	fit_beneath(compiler, compiler->tree);
}
