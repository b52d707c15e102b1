/* Which rule wins. Claims enter the tree layer by layer, so for one path the later one ends up on
 * top, and a lookup takes the longest path. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"

typedef bool claim_test(const struct claim *claim, const struct claim *by);

static enum manner manner_of(const struct claim *claim)
{
	return claim->statement ? claim->statement->manner : MANNER_PLAIN;
}

static void remove_at(struct node *node, claim_test *test, const struct claim *by)
{
	struct claim *kept = NULL, **end = &kept;

	for (struct claim *claim = node->value; claim; claim = claim->beaten) {
		if (test(claim, by)) {
			claim->removed = true;
			claim->covered |= claim_is_hide(by);
		} else {
			*end = claim;
			end = &claim->beaten;
		}
	}
	*end = NULL;
	node->value = kept;
}

static void remove_beneath(struct node *node, claim_test *test, const struct claim *by)
{
	if (!node)
		return;
	remove_at(node, test, by);
	TREE_EACH_CHILD(child, node)
		remove_beneath(child, test, by);
}

static bool is_earlier_grant(const struct claim *claim, const struct claim *by)
{
	return claim->grant && claim->layer < by->layer;
}

static bool is_earlier_rw(const struct claim *claim, const struct claim *by)
{
	return claim->statement && claim->statement->id == D_RW &&
	       claim->layer < by->statement->layer;
}

static bool is_lifted_denial(const struct claim *claim, const struct claim *by)
{
	return manner_of(claim) == MANNER_DENY &&
	       claim_is_hide(claim) == (by->statement->id == D_RO);
}

/* The project and the rest stay where they are, read-only under the denial's name. */
static void deny_writes_beneath(struct node *node, const struct claim *denial)
{
	if (!node)
		return;
	for (struct claim *claim = node->value; claim; claim = claim->beaten) {
		if (claim_is_writable(claim)) {
			claim->right = RIGHT_READ;
			claim->rule = denial->rule;
		}
	}
	TREE_EACH_CHILD(child, node)
		deny_writes_beneath(child, denial);
}

/* In a folder such as ~/.ssh, a denial is about the sandbox's own file, and must not bring in the
 * host's. Returns whether there is one. */
static bool move_to_substitute(struct claim *denial, const struct claim *ground)
{
	AUTO_FREE char *backing = claim_backing(ground, denial->path);

	resolution_clear(&denial->target);
	denial->target = resolve_path(backing, NULL);
	denial->directory = S_ISDIR(denial->target.status.st_mode);
	denial->elsewhere = true;
	denial->removed = denial->target.error || denial->target.links.count;
	return !denial->removed;
}

/* Applies a sandbox-exec rule to what is there. Returns whether its claim is still needed. */
static bool apply_manner(struct compiler *compiler, struct claim *claim)
{
	struct node *node = tree_find(compiler->tree, claim->path);
	enum manner manner = manner_of(claim);

	if (manner == MANNER_PLAIN || claim_is_hide(claim))
		return true;
	if (manner == MANNER_ALLOW_LITERAL && claim->directory)
		return false;
	if (manner == MANNER_DENY)
		deny_writes_beneath(node, claim);
	else
		remove_beneath(node, is_lifted_denial, claim);

	const struct claim *ground = claim_at(compiler, claim->path);
	bool writable = claim_is_writable(ground);

	if (manner == MANNER_DENY)
		return writable && (!claim_substitute(ground) || move_to_substitute(claim, ground));
	return claim->right == RIGHT_WRITE || !writable || claim_substitute(ground);
}

static bool contradicts(const struct claim *a, const struct claim *b)
{
	if (a->layer != b->layer || a->strength != STRENGTH_EXPLICIT ||
	    b->strength != STRENGTH_EXPLICIT || a->twin || b->twin)
		return false;
	return a->right != b->right ||
	       (a->right == RIGHT_WRITE && strcmp(a->target.path, b->target.path) != 0);
}

static int enter(struct compiler *compiler, struct claim *claim)
{
	struct node *node = tree_find(compiler->tree, claim->path);
	const struct claim *rival = node ? node->value : NULL;

	if (rival && contradicts(rival, claim))
		return statement_conflict(rival->statement, claim->statement, compiler->err);
	if (!apply_manner(compiler, claim))
		return 0;
	/* A lookup that broke off, as in FILE/.., names no place to clear. */
	if (claim_is_hide(claim) && (!claim->target.error || claim->target.error == ENOENT))
		remove_beneath(node, is_earlier_grant, claim);
	claim_place(compiler, claim);
	return 0;
}

static int by_rank(const void *a, const void *b)
{
	const struct claim *left = *(struct claim *const *)a, *right = *(struct claim *const *)b;

	if (left->layer != right->layer)
		return left->layer < right->layer ? -1 : 1;
	if (left->strength != right->strength)
		return left->strength < right->strength ? -1 : 1;
	return left->order < right->order ? -1 : 1;
}

/* A grant lies beneath a `hide` by the name it was given, too. */
static bool has_hidden_link(const struct compiler *compiler, const struct claim *grant)
{
	VEC_EACH(link, &grant->target.links) {
		const struct claim *cover = claim_at(compiler, link->path);

		if (claim_is_hide(cover) && is_earlier_grant(grant, cover))
			return true;
	}
	return false;
}

static bool is_same(const struct claim *claim, const struct claim *by)
{
	return claim == by;
}

void claims_rank(struct compiler *compiler)
{
	const struct statement *cwd = policy_setting(compiler->policy, D_CWD);

	qsort(compiler->claims.items, compiler->claims.count, sizeof(struct claim *), by_rank);
	VEC_EACH(claim, &compiler->claims)
		if (!(*claim)->suspect)
			compiler->result = enter(compiler, *claim) ?: compiler->result;
	if (compiler->result < 0)
		return;

	if (cwd->value >= CWD_READ &&
	    !path_within(compiler->policy->home, compiler->policy->project))
		remove_beneath(tree_find(compiler->tree, compiler->policy->project), is_earlier_rw,
			       &(struct claim){ .statement = cwd });
	VEC_EACH(claim, &compiler->claims) {
		if ((*claim)->elsewhere || !has_hidden_link(compiler, *claim))
			continue;
		(*claim)->removed = (*claim)->covered = true;
		remove_at(tree_insert(&compiler->tree, (*claim)->path), is_same, *claim);
	}
}

/* Such a grant may take write access away. Anything more must be there already. An outer project's
 * `ro` is the same, and outlasts a later `rw` of something wider. */
void claims_settle_suspects(struct compiler *compiler)
{
	VEC_EACH(slot, &compiler->claims) {
		struct claim *claim = *slot;
		bool outer =
			claim->statement && claim->statement->outer && claim->right == RIGHT_READ;

		if (!(claim->suspect || outer) || claim->removed)
			continue;

		const struct claim *now = claim_at(compiler, claim->path);
		bool writable = claim_is_writable(now);
		bool outranked = now->layer > claim->layer && strcmp(now->path, claim->path) == 0;

		if (outer) {
			if (writable && strcmp(now->path, claim->path) != 0 &&
			    !claim_substitute(now))
				claim_place(compiler, claim);
		} else if (claim_substitute(now) || (now->right != claim->right &&
						     !(writable && claim->right == RIGHT_READ))) {
			claim->removed = true;
			compiler_warn(compiler, claim->rule,
				      "is skipped: %s is a link that a sandbox could have made; "
				      "if you mean %s, name that",
				      compiler_suspect_link(compiler, &claim->target)->path,
				      claim->path);
		} else if (now->right != claim->right && !outranked &&
			   manner_of(claim) == MANNER_PLAIN) {
			claim_place(compiler, claim);
		}
	}
}
