/* What holds in every profile: secrets and limen's own files are hidden, and policy files are
 * read-only. A guard only ever narrows, and costs a mount only where it changes something. */
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"
#include "policy/host/dirs.h"
#include "policy/plan/catalogue.h"
#include "policy/plan/marks.h"

enum {
	/* How far one secret folder is searched for links. A browser's has thousands of files. */
	LINK_SEARCH_FOLDERS = 16,
	LINK_SEARCH_ENTRIES = 1024,
};

enum firmness {
	UNLESS_NAMED, /* a rule for this very path wins */
	ALWAYS,
};

static struct claim *guard(struct compiler *compiler, struct resolution *target, enum right right,
			   enum firmness firmness)
{
	const struct claim *now = claim_at(compiler, target->path);

	if (!claim_is_writable(now) && !(now->right == RIGHT_READ && right == RIGHT_MASKED))
		return NULL;
	if (claim_substitute(now) ||
	    (firmness == UNLESS_NAMED && strcmp(now->path, target->path) == 0))
		return NULL;

	struct claim *claim = claim_new(compiler, NULL, right, target);

	claim->rule =
		compiler_add_rule(compiler, right == RIGHT_READ ? D_RO : D_HIDE, claim->path, NULL);
	claim->layer = GUARD_LAYER;
	claim_place(compiler, claim);
	return claim;
}

static void protect(struct compiler *compiler, const char *path, enum firmness firmness)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (!target.error)
		guard(compiler, &target, RIGHT_READ, firmness);
}

void claims_keep_from_change(struct compiler *compiler, const char *path, const char *what)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (target.error || !claim_is_writable(claim_at(compiler, target.path)))
		return;
	marks_add(&compiler->plan->executed, target.path, "", what);
	guard(compiler, &target, RIGHT_READ, UNLESS_NAMED);
}

static bool is_out_of_reach(const struct resolution *target)
{
	return target->status.st_uid != geteuid() && access(target->path, R_OK) < 0 &&
	       (!S_ISDIR(target->status.st_mode) || access(target->path, X_OK) < 0);
}

/* path has its mark already. Where it is a link, the target gets one too. Returns whether it is a
 * folder that is now out of sight. */
static bool hide_secret(struct compiler *compiler, const char *path)
{
	struct plan *plan = compiler->plan;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	struct mark *mark = tree_find(plan->secrets, path)->value;

	/* Some people end their shell history with a link to /dev/null. */
	if (path_within(target.path, "/dev") && !path_within(target.path, "/dev/shm"))
		return false;
	if (strcmp(target.path, path) != 0) {
		unsigned rule = mark->rule;

		mark = marks_add(&plan->secrets, target.path, "", mark->note);
		mark->rule = rule;
	}
	if (target.error == EACCES && target.reached) {
		/* Its folder is locked, and a sandbox that can write there could unlock it. */
		AUTO_FREE char *locked = xstrndup(target.path, target.reached);
		AUTO_RESOLUTION struct resolution folder = compiler_resolve(compiler, locked);

		if (folder.status.st_uid == geteuid())
			guard(compiler, &folder, RIGHT_READ, ALWAYS);
	}

	AUTO_FREE char *real = xstrdup(target.path);
	bool folder = !target.error && S_ISDIR(target.status.st_mode);

	mark->dormant = target.error == EACCES || (!target.error && is_out_of_reach(&target));

	const struct claim *mask =
		!mark->dormant && (!target.error || compiler_will_create(compiler, real))
			? guard(compiler, &target, RIGHT_MASKED, UNLESS_NAMED)
			: NULL;

	/* In a repository of dotfiles, git will stumble over the mask. */
	if (mask && compiler->repository->top && path_within(real, plan->project) &&
	    !strstr(real, "/" PROJECT_FOLDER "/"))
		compiler_warn(
			compiler, mask->rule,
			"holds for %s in the project; if git has to read it, name it with --ro",
			mark->note);
	return folder && !compiler_shows(compiler, real);
}

/* Such a folder also has links to plug-ins, to sockets and to places that hold far more. */
static bool could_be_secret(const struct compiler *compiler, const struct resolution *target)
{
	const struct stat *status = &target->status;
	const struct claim *now = claim_at(compiler, target->path);

	return !target->error && status->st_uid == geteuid() &&
	       (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)) &&
	       !path_within(target->path, "/usr") && strcmp(now->path, target->path) != 0 &&
	       !path_within(compiler->policy->home, target->path) &&
	       !path_within(compiler->policy->project, target->path) &&
	       !marks_find(compiler->plan->secrets, target->path, NULL);
}

/* ~/.aws may be a real folder whose files are links into ~/dotfiles. */
static void hide_linked_secrets(struct compiler *compiler, const char *folder, int *budget)
{
	struct plan *plan = compiler->plan;
	AUTO(strings_clear) struct strings deeper = { 0 };
	AUTO_CLOSEDIR DIR *dir = (*budget)-- > 0 ? opendir(folder) : NULL;
	const struct mark *secret = marks_find(plan->secrets, folder, NULL);
	const struct dirent *entry;

	for (int seen = 0; dir && seen < LINK_SEARCH_ENTRIES && (entry = folder_next(dir));
	     seen++) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (entry->d_type == DT_DIR)
			strings_add(&deeper, path);
		if (entry->d_type != DT_LNK || catalogue_is_public(plan, path))
			continue;

		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

		if (!could_be_secret(compiler, &target))
			continue;
		marks_add(&plan->secrets, target.path, "", secret->note)->rule = secret->rule;
		if (hide_secret(compiler, target.path))
			strings_add(&deeper, target.path);
	}
	VEC_EACH(path, &deeper)
		hide_linked_secrets(compiler, *path, budget);
}

static void hide_own(struct compiler *compiler, const char *path, const char *what, unsigned rule)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const char *selected = compiler->targets[compiler->plan->settings[D_SSH_DIR]];

	if ((selected && path_within(target.path, selected)) ||
	    path_within(compiler->policy->home, target.path) ||
	    path_within(compiler->policy->project, target.path))
		return;
	marks_add(&compiler->plan->secrets, target.path, "", what)->rule = rule;
	hide_secret(compiler, target.path);
}

static void hide_key_folders_in(struct compiler *compiler, const char *folder, unsigned rule)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		if (!text_starts_with(entry->d_name, "ssh"))
			continue;

		AUTO_FREE char *path = path_join(folder, entry->d_name);

		hide_own(compiler, path, "another agent's SSH keys", rule);
	}
}

/* The launcher writes there, so it has to exist in time to be masked. */
static void hide_state(struct compiler *compiler, unsigned rule)
{
	AUTO_FREE char *state = dirs_path(DIR_STATE, compiler->policy->home, "");
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, state);

	if (target.error == ENOENT && right_is_visible(claim_at(compiler, target.path)->right) &&
	    !compiler_will_create(compiler, target.path))
		strings_add(&compiler->plan->directories, target.path);
	marks_add(&compiler->plan->secrets, target.path, "",
		  "limen's records, or another agent's state")
		->rule = rule;
	hide_secret(compiler, target.path);
}

static void hide_record(struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	if (!claim_is_writable(claim_at(compiler, target.path)))
		return;

	struct claim *mask = guard(compiler, &target, RIGHT_MASKED, ALWAYS);

	if (mask)
		mask->directory = false;
}

/* A `hide` never gives. If it removed a rule that narrowed a wider grant, such as `ro vendor` in
 * the project, and that grant still stands, the place stays narrowed. */
static void keep_limit(struct compiler *compiler, const struct claim *gone)
{
	const struct claim *now = claim_at(compiler, gone->path);
	bool limits = gone->right == RIGHT_READ ||
		      (gone->right == RIGHT_OVERLAY && now->right == RIGHT_WRITE);
	bool overruled = now->layer > gone->layer &&
			 (strcmp(now->path, gone->path) == 0 ||
			  (now->statement && now->statement->manner == MANNER_ALLOW));

	if (overruled || (!limits && !gone->elsewhere))
		return;

	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, gone->path);
	struct claim *kept = target.error ? NULL
			     : limits	  ? guard(compiler, &target, RIGHT_READ, ALWAYS)
					  : guard(compiler, &target, RIGHT_MASKED, UNLESS_NAMED);

	if (kept && limits)
		kept->rule = gone->rule;
}

/* Dotfile managers link single files, whose targets may lie in the project. */
static void protect_links_in(struct compiler *compiler, const char *folder)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);

	for (const struct dirent *entry; dir && (entry = folder_next(dir));) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (entry->d_type == DT_LNK)
			protect(compiler, path, UNLESS_NAMED);
	}
}

/* These files need no approval, so a sandbox must not write one, nor be the first to make one. */
static void protect_own_config(struct compiler *compiler)
{
	static const char *const folders[] = { "", "presets", "modules" };
	AUTO_FREE char *top = dirs_path(DIR_CONFIG, compiler->policy->home, "");
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, top);

	if (target.error == ENOENT && claim_at(compiler, target.path)->right == RIGHT_WRITE) {
		const struct claim *made = guard(compiler, &target, RIGHT_READ, UNLESS_NAMED);

		if (made)
			strings_add(&compiler->plan->directories, made->path);
	} else if (!target.error) {
		guard(compiler, &target, RIGHT_READ, UNLESS_NAMED);
		ARRAY_EACH(name, folders) {
			AUTO_FREE char *folder = path_join(top, *name);

			protect_links_in(compiler, folder);
		}
	}
}

void claims_add_guards(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	AUTO(strings_clear) struct strings secrets = { 0 };
	AUTO_FREE char *local = path_join(compiler->plan->configured, PROJECT_FOLDER);
	AUTO_FREE char *top = path_join(policy->project, PROJECT_FOLDER);
	AUTO_FREE char *data = dirs_path(DIR_DATA, policy->home, "");
	unsigned rule = compiler_add_frame_rule(compiler, SECRETS_RULE);

	catalogue_load(compiler->plan, rule, compiler->survey, &secrets);
	VEC_EACH(path, &secrets) {
		int budget = LINK_SEARCH_FOLDERS;

		/* The links in an agent's state are a run's own, and say nothing of secrets. */
		if (hide_secret(compiler, *path) && !text_ends_with(*path, "/limen"))
			hide_linked_secrets(compiler, *path, &budget);
	}
	hide_state(compiler, rule);
	VEC_EACH(path, &policy->key_folders)
		hide_own(compiler, *path, "another agent's SSH keys", rule);
	hide_key_folders_in(compiler, local, rule);
	hide_key_folders_in(compiler, data, rule);
	VEC_EACH(checkout, &policy->checkouts) {
		AUTO_FREE char *folder = path_join(*checkout, PROJECT_FOLDER);

		hide_key_folders_in(compiler, folder, rule);
	}
	for (size_t i = 0; i < compiler->claims.count; i++)
		if (compiler->claims.items[i]->covered)
			keep_limit(compiler, compiler->claims.items[i]);

	/* Whole folders, or a sandbox could strip the `hide` lines from a preset not in use. */
	protect(compiler, local, UNLESS_NAMED);
	protect(compiler, top, UNLESS_NAMED);
	protect_own_config(compiler);
	VEC_EACH(path, &policy->files)
		protect(compiler, *path, ALWAYS);
	if (policy->record)
		hide_record(compiler, policy->record);
}
