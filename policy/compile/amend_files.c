#include "policy/compile/amend_files.h"

#include "common/base/folder.h"
#include "common/base/text.h"
#include "policy/compile/written.h"
#include "policy/host/resolve.h"
#include "policy/plan/marks.h"

struct splice {
	const struct amendment_request *request;
	struct amendment *amendment;
	const struct plan *before, *second;
	struct statements statements; /* of the second compile; borrowed one by one */
	VEC(int) numbers;	      /* for each of its rules, the new plan's; -1 if none yet */
	struct error *err;
};

static void splice_clear(struct splice *splice)
{
	free(splice->statements.items);
	free(splice->numbers.items);
}

static void add_grants(struct splice *splice, const struct amendment *amendment)
{
	if (amendment->previous)
		add_grants(splice, amendment->previous);
	for (size_t i = 0; i < amendment->grants.count; i++) {
		if (!statement_grants_files(&amendment->grants.items[i]))
			continue;

		struct statement *grant = VEC_PUSH(&splice->statements, amendment->grants.items[i]);

		/* If an earlier one has vanished, that is no reason to refuse this one. */
		if (amendment != splice->amendment)
			grant->origin = ORIGIN_FILE;
		VEC_PUSH(&splice->numbers, (int)(amendment->before->rules.count + i));
	}
}

static int compile_again(struct splice *splice)
{
	struct policy policy = *splice->request->policy;
	unsigned top = splice->amendment->grants.items[0].layer;

	VEC_EACH(statement, &policy.statements) {
		struct statement *copy = VEC_PUSH(&splice->statements, *statement);

		if (copy->appended)
			copy->layer += top + 1;
		if (copy->id == D_RW && copy->origin == ORIGIN_COMMAND_LINE)
			copy->origin = ORIGIN_FILE;
		VEC_PUSH(&splice->numbers, (int)(statement - policy.statements.items));
	}
	add_grants(splice, splice->amendment);
	policy.statements = splice->statements;

	int r = plan_compile(&policy, &splice->amendment->second, splice->err);

	splice->second = splice->amendment->second;
	while (r == 0 && splice->numbers.count < splice->second->rules.count)
		VEC_PUSH(&splice->numbers, -1);
	return r;
}

/* The new plan's number for a rule of the second compile. */
static unsigned renumber(struct splice *splice, unsigned index)
{
	struct rules *rules = &splice->amendment->plan.rules;
	const struct rule *rule = &splice->second->rules.items[index];
	int *number = &splice->numbers.items[index];

	for (size_t i = splice->request->policy->statements.count; *number < 0; i++) {
		if (i == rules->count)
			VEC_PUSH(rules, *rule);
		if (strcmp(rules->items[i].text, rule->text) == 0 &&
		    strcmp(rules->items[i].source.text, rule->source.text) == 0)
			*number = (int)i;
	}
	return (unsigned)*number;
}

static bool is_new_grant(const struct splice *splice, unsigned index)
{
	return splice->second->rules.items[index].stated && index < splice->numbers.count &&
	       (size_t)splice->numbers.items[index] >= splice->before->rules.count;
}

static int explain_void(struct splice *splice, const struct statement *grant, const char *path)
{
	AUTO_FREE char *text = statement_text(grant);
	AUTO_FREE char *quoted = xasprintf("%s: '%s' ", grant->source.text, text);
	AUTO_FREE char *lead = text_escape(quoted);
	const struct rule *rule =
		&splice->second->rules.items[plan_region(splice->second, path)->rule];

	VEC_EACH(warning, &splice->second->warnings)
		if (text_starts_with(*warning, lead))
			return fail(splice->err, EINVAL, "%s",
				    *warning + strlen(grant->source.text) + strlen(": "));
	return fail(splice->err, EPERM, "'%s' would not hold: '%s' (%s) outranks it", text,
		    rule->text, rule->source.text);
}

/* Also for a place that is allowed already, since --save approves where a grant leads. */
static int check_links(struct splice *splice, const char *text, const struct resolution *target)
{
	VEC_EACH(link, &target->links) {
		const struct region *ground = plan_region(splice->before, link->path);

		if (ground->right == RIGHT_WRITE && !ground->host)
			return fail(splice->err, EPERM,
				    "'%s' is skipped: %s is a link that a sandbox could have made; "
				    "if you mean %s, name that",
				    text, link->path, target->path);
	}
	if (target->links.count)
		strings_addf(&splice->amendment->notes, "'%s' leads to %s", text, target->path);
	return 0;
}

static int add_root(struct splice *splice, const struct statement *grant)
{
	struct amendment *amendment = splice->amendment;
	AUTO_RESOLUTION struct resolution target = resolve_path(grant->operand, NULL);
	AUTO_FREE char *text = statement_text(grant);
	const struct region *old = plan_region(splice->before, target.path);
	const struct region *new = plan_region(splice->second, target.path);
	enum right right = grant->id == D_RW ? RIGHT_WRITE : RIGHT_READ;

	if (target.error || new->right != right || new->host)
		return explain_void(splice, grant, target.path);
	if (check_links(splice, text, &target) < 0)
		return -EPERM;
	strings_add(&amendment->targets, target.path);

	const char *mark = written_mark_of(splice->second, target.path);

	if (mark)
		strings_add(&amendment->folders, mark);
	if (old->right == right && !old->host) {
		if (!target.links.count)
			strings_addf(&amendment->notes, "'%s' was allowed already", text);
		return 0;
	}
	if (!is_new_grant(splice, new->rule) || strcmp(new->path, target.path) != 0)
		return explain_void(splice, grant, target.path);
	if (old->right == RIGHT_OVERLAY)
		return fail(splice->err, EBUSY,
			    "'%s' would hide the writes that are held aside there; start limen "
			    "again with that option",
			    text);
	if (old->right == RIGHT_WRITE && !old->host)
		return fail(splice->err, EBUSY,
			    "'%s' is writable in this run, and open files would stay so; to take "
			    "that away, start limen again with that option",
			    target.path);
	if (!target.path[1])
		return fail(splice->err, EBUSY,
			    "the root cannot be replaced in a running sandbox; name a folder");
	strings_add(&amendment->roots, target.path);
	return 0;
}

static bool is_mounted_folder(const struct plan *plan, const char *path)
{
	struct stat status;

	VEC_EACH(mount, &plan->mounts)
		if (strcmp(mount->path, path) == 0 && mount->kind != MOUNT_SEAL)
			return mount->kind == MOUNT_TMPFS || mount->kind == MOUNT_PROC ||
			       mount->kind == MOUNT_DEV ||
			       (mount->kind <= MOUNT_OVERLAY && stat(mount->source, &status) == 0 &&
				S_ISDIR(status.st_mode));
	return false;
}

/* Programs may be at work in such a mount, and it may hold what they wrote. */
static bool can_stay(const struct splice *splice, const struct region *old)
{
	const struct region *new = plan_region(splice->second, old->path);

	VEC_EACH(root, &splice->amendment->roots)
		if (path_within(*root, old->path))
			return false;
	return old->right != RIGHT_MASKED && old->right != RIGHT_ABSENT &&
	       new->right == old->right &&strcmp(new->path, old->path) == 0 &&
	       strcmp(new->host ?: "", old->host ?: "") == 0 &&
	       is_mounted_folder(splice->before, old->path);
}

static bool holds_own_files(const struct plan *plan, const struct region *region)
{
	AUTO_FREE char *parent = path_parent(region->path);

	return region->right == RIGHT_OVERLAY ||
	       ((region->right == RIGHT_SCRATCH || region->right == RIGHT_THROWAWAY) &&
		plan_region(plan, parent)->right != region->right);
}

static int choose_kept(struct splice *splice, const struct node *node)
{
	struct amendment *amendment = splice->amendment;
	const struct region *old = node->value;
	int r = 0;

	if (old && folder_among(&amendment->roots, old->path)) {
		if (can_stay(splice, old)) {
			strings_add(&amendment->kept, old->path);
			return 0;
		}
		if (holds_own_files(splice->before, old))
			return fail(splice->err, EBUSY,
				    "that would hide what the run has written in %s; name a folder "
				    "in it, or start limen again with that option",
				    old->path);
	}
	TREE_EACH_CHILD(child, node)
		r = r ?: choose_kept(splice, child);
	return r;
}

/* The tree of an outer root holds the inner ones. */
static void drop_inner_roots(struct strings *roots)
{
	struct strings outer = { 0 };

	VEC_EACH(root, roots) {
		AUTO_FREE char *parent = path_parent(*root);

		if (!folder_among(roots, parent) && !folder_among(&outer, *root))
			strings_add(&outer, *root);
	}
	strings_clear(roots);
	*roots = outer;
}

/* A project's rule that was skipped at the start, or led elsewhere, has never been approved. */
static int check_approved(const struct splice *splice, const struct region *region)
{
	VEC_EACH(request, &splice->second->requests) {
		bool approved = request->rule != region->rule;

		VEC_EACH(known, &splice->request->first->requests)
			approved |= strcmp(known->text, request->text) == 0;
		if (!approved)
			return fail(splice->err, EPERM,
				    "that would bring in '%s' (%s), which this run did not start "
				    "with; start limen again",
				    request->text,
				    splice->second->rules.items[request->rule].source.text);
	}
	return 0;
}

static int splice_regions(struct splice *splice)
{
	struct amendment *amendment = splice->amendment;
	int r = 0;

	VEC_EACH(region, &splice->second->regions) {
		if (!amendment_replaces(amendment, region->path))
			continue;
		r = r ?: check_approved(splice, region);
		VEC_PUSH(&amendment->plan.regions, *region)->rule = renumber(splice, region->rule);
	}
	return r;
}

static bool has_mount_at(const struct plan *plan, const char *path)
{
	VEC_EACH(mount, &plan->mounts)
		if (strcmp(mount->path, path) == 0)
			return true;
	return false;
}

/* Lifting a mask needs no mount at the start, when there is none to lift. */
static void add_missing_bind(struct splice *splice, const char *root)
{
	const struct region *region = plan_region(splice->second, root);
	struct stat status = { 0 };

	if (has_mount_at(splice->second, root))
		return;
	lstat(root, &status);
	VEC_PUSH(&splice->amendment->plan.mounts,
		 { .kind = region->right == RIGHT_WRITE ? MOUNT_BIND : MOUNT_RO_BIND,
		   .source = region->path,
		   .path = region->path,
		   .rule = renumber(splice, region->rule),
		   .device = status.st_dev,
		   .inode = status.st_ino });
}

/* A plan has only the place of the proxy's certificates. The run fills that in as it starts. */
static bool is_bundle_cover(const struct plan *plan, const struct mount *mount)
{
	return mount->kind == MOUNT_DATA && strcmp(mount->path, plan->proxy.bundle_path ?: "") == 0;
}

/* Programs go on needing it, so it stays, read-only, unless it is granted by name. */
static void keep_bundle_cover(struct splice *splice)
{
	struct amendment *amendment = splice->amendment;

	VEC_EACH(mount, &splice->before->mounts) {
		if (!is_bundle_cover(splice->before, mount) ||
		    !amendment_replaces(amendment, mount->path) ||
		    strings_has(&amendment->roots, mount->path) ||
		    !right_is_visible(plan_region(splice->second, mount->path)->right))
			continue;

		struct region region = *plan_region(splice->before, mount->path);

		strings_add(&amendment->kept, mount->path);
		if (strcmp(region.path, mount->path) != 0)
			VEC_PUSH(&amendment->plan.regions,
				 { mount->path, .right = RIGHT_READ, .rule = region.rule });
	}
}

static void splice_mounts(struct splice *splice)
{
	struct amendment *amendment = splice->amendment;

	VEC_EACH(root, &amendment->roots)
		add_missing_bind(splice, *root);
	VEC_EACH(folder, &splice->second->directories)
		if (amendment_replaces(amendment, *folder))
			strings_add(&amendment->folders, *folder);
	VEC_EACH(mount, &splice->second->mounts) {
		if (is_bundle_cover(splice->second, mount))
			continue;

		bool replaced = amendment_replaces(amendment, mount->path);
		bool leads_there = !replaced && mount->kind == MOUNT_SYMLINK &&
				   is_new_grant(splice, mount->rule) &&
				   !has_mount_at(splice->before, mount->path);

		if (leads_there)
			VEC_PUSH(&amendment->links, *mount);
		if (replaced || leads_there)
			VEC_PUSH(&amendment->plan.mounts, *mount)->rule =
				renumber(splice, mount->rule);
	}
}

static struct node *adopt_marks(struct splice *splice, struct node *node)
{
	if (!node)
		return NULL;
	for (struct mark *mark = node->value; mark; mark = mark->next)
		mark->rule = renumber(splice, mark->rule);
	TREE_EACH_CHILD(child, node)
		adopt_marks(splice, child);
	return node;
}

/* Only a run that could write them from the start compares husky's hooks at its end. */
static void mark_husky(const struct plan *second)
{
	const struct node *folder = tree_find(second->executed, second->husky_folder);

	for (struct mark *mark = folder->value; mark; mark = mark->next)
		mark->note = mark->note ?: xstrdup("a git hook");
}

/* Marks only rank what happens. Which files have one depends on what is writable. */
static void splice_marks(struct splice *splice)
{
	struct plan *plan = &splice->amendment->plan;
	const struct plan *second = splice->second;

	plan->hides = adopt_marks(splice, second->hides);
	plan->secrets = adopt_marks(splice, second->secrets);
	plan->executed = second->executed;
	if (second->husky_folder && !plan->husky_folder)
		mark_husky(second);
	plan->other_names = second->other_names;
	plan->hard_links = second->hard_links;
	if (second->git_configs.count > plan->git_configs.count)
		strings_add(&splice->amendment->notes,
			    "git's config stays read-only until the next run");
}

static int find_roots(struct splice *splice)
{
	struct amendment *amendment = splice->amendment;
	int r = compile_again(splice);

	VEC_EACH(grant, &amendment->grants)
		if (r == 0 && statement_grants_files(grant))
			r = add_root(splice, grant);
	r = r ?: choose_kept(splice, splice->before->index);
	drop_inner_roots(&amendment->roots);
	if (r == 0)
		keep_bundle_cover(splice);
	return r;
}

int amend_files(const struct amendment_request *request, struct amendment *amendment,
		struct error *err)
{
	AUTO(splice_clear)
	struct splice splice = { request, amendment, amendment->before, .err = err };
	bool has_files = false;

	VEC_EACH(grant, &amendment->grants)
		has_files |= statement_grants_files(grant);

	int r = has_files ? find_roots(&splice) : 0;

	VEC_EACH(region, &splice.before->regions)
		if (!amendment_replaces(amendment, region->path))
			VEC_PUSH(&amendment->plan.regions, *region);
	VEC_EACH(mount, &splice.before->mounts)
		if (!amendment_replaces(amendment, mount->path))
			VEC_PUSH(&amendment->plan.mounts, *mount);
	if (r < 0 || !has_files)
		return r;
	splice_mounts(&splice);
	if (amendment->roots.count)
		splice_marks(&splice);
	return splice_regions(&splice);
}
