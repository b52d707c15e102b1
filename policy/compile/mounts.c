/* Turns the tree of claims into mounts, parents first. Each mount costs start-up time, so a claim
 * that its surroundings already fulfil gets none. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"

struct builder {
	struct compiler *compiler;
	struct node *links; /* links and bare folders to make, with the claim that wants each */
	VEC(const struct node *) seals; /* made read-only last, once they are filled */
};

static struct mount *add(struct builder *builder, enum mount_kind kind, const char *source,
			 const char *path, unsigned rule)
{
	return VEC_PUSH(&builder->compiler->plan->mounts,
			{ .kind = kind,
			  .source = source ? xstrdup(source) : NULL,
			  .path = xstrdup(path),
			  .rule = rule });
}

static void add_bind(struct builder *builder, enum mount_kind kind, const struct claim *claim,
		     const char *path)
{
	AUTO_FREE char *source = claim_backing(claim, path);
	struct mount *mount = add(builder, kind, source, path, claim->rule);
	struct stat status = claim->target.status;

	if (strcmp(path, claim->path) == 0 ? !claim->target.error : lstat(source, &status) == 0) {
		mount->device = status.st_dev;
		mount->inode = status.st_ino;
	}
}

static void add_sealed_tmpfs(struct builder *builder, const struct node *node, mode_t mode)
{
	const struct claim *claim = tree_inherited(node);

	/* bubblewrap starts from a tmpfs. */
	if (node->parent)
		add(builder, MOUNT_TMPFS, NULL, node->path, claim->rule)->mode = mode;
	VEC_PUSH(&builder->seals, node);
}

static bool any_beneath(const struct node *node, bool (*test)(const struct claim *))
{
	TREE_EACH_CHILD(child, node)
		if ((child->value && test(child->value)) || any_beneath(child, test))
			return true;
	return false;
}

static bool is_mounted(const struct claim *claim)
{
	return !claim->redundant;
}

static bool is_restricted(const struct claim *claim)
{
	return claim->right != RIGHT_WRITE || claim_substitute(claim);
}

static bool is_elsewhere(const struct claim *claim)
{
	return claim->elsewhere;
}

static bool holds_something(const struct builder *builder, const struct node *node)
{
	return any_beneath(node, is_mounted) || tree_find(builder->links, node->path);
}

/* An empty mount point would pass for a key in a folder that the user's own ssh may read. In
 * limen's default one, the launcher removes it. */
static bool is_key_folder(const struct claim *claim)
{
	return claim->statement && claim->statement->id == D_SSH_DIR &&
	       claim->statement->origin != ORIGIN_DEFAULT && claim_substitute(claim);
}

/* Whether the host lacks a mount point of the right kind for this node or those beneath it. */
static bool lacks_mount_point(const struct builder *builder, const struct node *node)
{
	const struct claim *claim = node->value, *ground = tree_inherited(node->parent);
	struct stat status;

	if (!claim_substitute(ground) &&
	    (claim ? !claim->elsewhere : !any_beneath(node, is_elsewhere)))
		return false;
	if (!claim && !any_beneath(node, is_mounted))
		return false;

	AUTO_FREE char *backing = claim_backing(ground, node->path);

	if (lstat(backing, &status) < 0)
		return !compiler_will_create(builder->compiler, backing);
	return S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode) != (!claim || claim->directory);
}

static bool must_split(const struct builder *builder, const struct node *node)
{
	TREE_EACH_CHILD(child, node)
		if (lacks_mount_point(builder, child))
			return true;
	return false;
}

static void visit(struct builder *builder, const struct node *node, bool bound);

/* Returns whether it made a bind. */
static bool copy_entry(struct builder *builder, const struct claim *claim, const char *path)
{
	AUTO_FREE char *source = claim_backing(claim, path);
	AUTO_RESOLUTION struct resolution entry = compiler_resolve(builder->compiler, source);

	if (entry.links.count)
		add(builder, MOUNT_SYMLINK, entry.links.items[0].target, path, claim->rule);
	else if (!entry.error)
		add_bind(builder, claim->right == RIGHT_WRITE ? MOUNT_BIND : MOUNT_RO_BIND, claim,
			 path);
	return !entry.links.count && !entry.error;
}

/* Rebuilds a folder from its entries, which makes room for new mount points. */
static void split(struct builder *builder, const struct node *node)
{
	const struct claim *claim = tree_inherited(node);
	AUTO_FREE char *backing = claim_backing(claim, node->path);
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(backing, &entries, NULL, alphasort);

	if (claim->right == RIGHT_READ) {
		add_sealed_tmpfs(builder, node, 0755);
	} else {
		add(builder, MOUNT_TMPFS, NULL, node->path, claim->rule)->mode = 0700;
		compiler_warn(builder->compiler, claim->rule,
			      "keeps no new files in this run, since a grant lies in %s",
			      node->path);
	}
	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path = path_join(node->path, entry->d_name);

		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    !tree_find(builder->compiler->tree, path))
			copy_entry(builder, claim, path);
	}
	TREE_EACH_CHILD(child, node) {
		bool copied = !child->value && !lacks_mount_point(builder, child);

		visit(builder, child, copied && copy_entry(builder, claim, child->path));
	}
}

/* Whether the bind of ground already shows what claim asks for. */
static bool is_fulfilled(const struct claim *claim, const struct claim *ground)
{
	AUTO_FREE char *backing = claim_backing(ground, claim->path);

	return !claim->data && strcmp(backing, claim->target.path) == 0 &&
	       (claim->right == ground->right ||
		(claim->right == RIGHT_SOCKET && ground->right == RIGHT_READ));
}

static void mount_fresh(struct builder *builder, const struct node *node,
			const struct claim *ground)
{
	const struct claim *claim = node->value;
	bool in_scratch =
		ground && (ground->right == RIGHT_SCRATCH || ground->right == RIGHT_THROWAWAY);
	bool shared = strcmp(node->name, "tmp") == 0;

	if (strcmp(node->path, "/dev") == 0)
		add(builder, MOUNT_DEV, NULL, node->path, claim->rule);
	else if (claim->right != RIGHT_ABSENT)
		add(builder, in_scratch ? MOUNT_DIR : MOUNT_TMPFS, NULL, node->path, claim->rule)
			->mode = shared ? 01777 : 0755;
	else if (!ground || ground->right != RIGHT_ABSENT)
		add_sealed_tmpfs(builder, node, 0755);
}

static void mount_claim(struct builder *builder, const struct node *node,
			const struct claim *ground)
{
	static const enum mount_kind binds[RIGHT_COUNT] = {
		[RIGHT_WRITE] = MOUNT_BIND,	 [RIGHT_READ] = MOUNT_RO_BIND,
		[RIGHT_OVERLAY] = MOUNT_OVERLAY, [RIGHT_DEVICE] = MOUNT_DEV_BIND,
		[RIGHT_SOCKET] = MOUNT_RO_BIND,
	};
	const struct claim *claim = node->value;

	if (claim->data)
		add(builder, MOUNT_DATA, claim->data, node->path, claim->rule);
	else if (claim->right == RIGHT_KERNEL)
		add(builder, MOUNT_PROC, NULL, node->path, claim->rule);
	else if (right_is_visible(claim->right))
		add_bind(builder, binds[claim->right], claim, node->path);
	else if (claim->right != RIGHT_MASKED)
		mount_fresh(builder, node, ground);
	else if (claim->directory)
		add_sealed_tmpfs(builder, node, holds_something(builder, node) ? 0111 : 0);
	else
		add(builder, MOUNT_MASK_FILE, NULL, node->path, claim->rule);
}

/* bound says whether a bind from further up shows the host's files at this node. */
static void visit(struct builder *builder, const struct node *node, bool bound)
{
	const struct claim *own = node->value, *ground = tree_inherited(node->parent);
	const struct claim *claim = own ?: ground;
	bool mounts = own && !own->redundant && !(bound && is_fulfilled(own, ground));

	if (mounts)
		bound = right_is_visible(own->right);
	if (bound && (claim->right == RIGHT_READ || is_key_folder(claim)) &&
	    must_split(builder, node)) {
		split(builder, node);
		return;
	}

	if (mounts)
		mount_claim(builder, node, ground);
	else if (bound && claim->right == RIGHT_WRITE && any_beneath(node, is_restricted))
		/* A mount point cannot be renamed, so what lies beneath keeps its name. */
		add_bind(builder, MOUNT_BIND, claim, node->path);
	else if (claim->right == RIGHT_MASKED && holds_something(builder, node))
		add(builder, MOUNT_DIR, NULL, node->path, claim->rule)->mode = 0111;
	TREE_EACH_CHILD(child, node)
		visit(builder, child, bound);
}

/* Links in visible folders are there already. */
static void want_link(struct builder *builder, const char *path, struct claim *claim)
{
	const struct node *taken = tree_find(builder->compiler->tree, path);

	if (right_is_visible(claim_at(builder->compiler, path)->right))
		return;
	if (!taken || (!taken->value && !any_beneath(taken, is_mounted)))
		tree_insert(&builder->links, path)->value = claim;
}

static void find_links(struct builder *builder)
{
	VEC_EACH(slot, &builder->compiler->claims) {
		struct claim *claim = *slot;
		enum right shown = claim_at(builder->compiler, claim->path)->right;
		bool bare = claim->statement && claim->statement->manner == MANNER_ALLOW_LITERAL &&
			    claim->directory;
		bool guard = claim->layer == GUARD_LAYER;

		if (claim->removed || guard || claim->right == RIGHT_MASKED ||
		    (claim->grant && claim->elsewhere))
			continue;
		if (bare)
			want_link(builder, claim->path, claim);
		if (bare || right_is_visible(shown) || shown == claim->right)
			VEC_EACH(link, &claim->target.links)
				want_link(builder, link->path, claim);
	}
}

static void add_links(struct builder *builder, const struct node *node)
{
	const struct claim *claim = node->value;

	if (claim && strcmp(claim->path, node->path) == 0) {
		add(builder, MOUNT_DIR, NULL, node->path, claim->rule)->mode = 0755;
	} else if (claim) {
		const struct link *link = claim->target.links.items;

		while (strcmp(link->path, node->path) != 0)
			link++;
		add(builder, MOUNT_SYMLINK, link->target, node->path, claim->rule);
	}
	TREE_EACH_CHILD(child, node)
		add_links(builder, child);
}

void mounts_build(struct compiler *compiler)
{
	struct builder builder = { .compiler = compiler };

	find_links(&builder);
	visit(&builder, compiler->tree, false);
	if (builder.links)
		add_links(&builder, builder.links);
	for (size_t i = builder.seals.count; i-- > 0;) {
		const struct node *node = builder.seals.items[i];

		add(&builder, MOUNT_SEAL, NULL, node->path, claim_at(compiler, node->path)->rule);
	}
	tree_free(builder.links, NULL);
	free(builder.seals.items);
}
