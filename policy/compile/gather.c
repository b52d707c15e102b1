/* Turns the frame of every sandbox and the policy's grants into claims. */
#include "common/base/path.h"
#include "policy/compile/compiler.h"
#include "policy/host/dirs.h"

#define WAYS_OUT "start in a project's folder, name one with --workdir DIR, or pass --cwd none"

static struct claim *claim_path(struct compiler *compiler, const struct statement *statement,
				enum right right, const char *path)
{
	struct resolution target = compiler_resolve(compiler, path);

	return claim_new(compiler, statement, right, &target);
}

static struct claim *claim_fresh(struct compiler *compiler, enum right right, const char *path)
{
	struct claim *claim = claim_path(compiler, NULL, right, path);
	AUTO_FREE char *text = xasprintf("fresh %s", path);

	claim->rule = compiler_add_frame_rule(compiler, text);
	return claim;
}

/* A project that only repeats or tightens a setting is not asked about, so its later layer must
 * not lift that setting over the user's own rules for the same path. */
static struct claim *claim_setting(struct compiler *compiler, const struct statement *setting,
				   enum right right, const char *path)
{
	struct claim *claim = claim_path(compiler, setting, right, path);

	if (setting->untrusted && right_is_visible(right) &&
	    !policy_widens(compiler->policy, setting)) {
		const struct statement *baseline = policy_baseline(compiler->policy, setting);

		claim->layer = baseline->layer;
		claim->strength = baseline->strength < STRENGTH_EXPLICIT ? baseline->strength
									 : STRENGTH_BUNDLE;
	}
	return claim;
}

/* A fresh claim lies under the home and the root even when they are readable, to fall back on. */
static void gather_area(struct compiler *compiler, enum directive_id id, const char *path,
			enum right fresh)
{
	const struct statement *setting = policy_setting(compiler->policy, id);
	bool readable = strcmp(setting->operand, "read") == 0;

	claim_path(compiler, NULL, fresh, path)->rule = compiler_rule_of(compiler, setting);
	claim_setting(compiler, setting, readable ? RIGHT_READ : fresh, path)->grant = readable;
}

/* A service's account may have a folder of the system for a home, such as /usr/sbin. */
static void gather_account_home(struct compiler *compiler)
{
	static const char *const passed_over[] = { "/home", "/root", "/usr", "/bin", "/sbin",
						   "/etc",  "/dev",  "/run", "/tmp", "/var/tmp" };
	const char *home = compiler->plan->account_home;

	if (!home || path_within(home, compiler->policy->home))
		return;
	ARRAY_EACH(folder, passed_over)
		if (path_within(home, *folder) || path_within(*folder, home))
			return;
	claim_path(compiler, NULL, RIGHT_ABSENT, home)->rule =
		compiler_add_frame_rule(compiler, "the account's own home is hidden");
}

static void gather_frame(struct compiler *compiler)
{
	static const char *const scratch[] = { "/dev", "/dev/shm", "/run", "/tmp", "/var/tmp" };
	static const char *const homes[] = { "/home", "/root" };
	const char *home = compiler->policy->home, *named = getenv("HOME");

	gather_area(compiler, D_HOST, "/", RIGHT_ABSENT);
	claim_fresh(compiler, RIGHT_KERNEL, "/proc");
	ARRAY_EACH(path, scratch)
		claim_fresh(compiler, RIGHT_SCRATCH, *path)->elsewhere = true;
	ARRAY_EACH(path, homes) {
		/* Where the mode keeps this user out, a mount would only cost time. */
		if (access(*path, X_OK) == 0)
			claim_path(compiler, NULL, RIGHT_ABSENT, *path)->rule =
				compiler_add_frame_rule(compiler, "other users' homes are hidden");
	}
	gather_account_home(compiler);
	/* By way of $HOME, so that a link such as /home -> /var/home comes along. */
	gather_area(compiler, D_HOME, named && named[0] == '/' ? named : home, RIGHT_THROWAWAY);
}

static int gather_project(struct compiler *compiler)
{
	static const enum right rights[] = {
		[CWD_WRITE] = RIGHT_WRITE,
		[CWD_OVERLAY] = RIGHT_OVERLAY,
		[CWD_READ] = RIGHT_READ,
		[CWD_NONE] = RIGHT_MASKED,
	};
	const struct policy *policy = compiler->policy;
	const struct statement *setting = policy_setting(policy, D_CWD);

	if (setting->value != CWD_NONE &&
	    (path_within(policy->project, "/proc") || strcmp(policy->project, "/dev") == 0))
		return fail(compiler->err, EINVAL,
			    "the project would be %s, but the sandbox has its own; " WAYS_OUT,
			    policy->project);
	if (setting->value != CWD_NONE &&
	    (strcmp(policy->project, "/tmp") == 0 || strcmp(policy->project, "/var/tmp") == 0))
		compiler_warn(compiler, compiler_rule_of(compiler, setting),
			      "shares all of %s, other programs' files included; start in a folder "
			      "beneath it",
			      policy->project);
	if (!path_within(policy->home, policy->project))
		claim_setting(compiler, setting, rights[setting->value], policy->project);
	else if (setting->value != CWD_NONE)
		return fail(compiler->err, EINVAL,
			    "the project would be %s, which lays your whole home open; " WAYS_OUT,
			    policy->project);
	return 0;
}

static void note_writable(struct compiler *compiler, const char *path)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	tree_insert(&compiler->writable, target.path)->value = compiler;
}

/* Overridden grants and other presets' keys count too: an earlier run may have had them. */
static void find_writable(struct compiler *compiler, const char *state)
{
	const struct policy *policy = compiler->policy;

	if (!path_within(policy->home, policy->project))
		note_writable(compiler, policy->project);
	VEC_EACH(outer, &policy->outer_projects)
		note_writable(compiler, outer->folder);
	VEC_EACH(checkout, &policy->checkouts)
		note_writable(compiler, *checkout);
	if (state)
		note_writable(compiler, state);
	VEC_EACH(folder, &policy->key_folders)
		note_writable(compiler, *folder);
	VEC_EACH(statement, &policy->statements) {
		if (statement->id != D_RW)
			continue;

		AUTO_RESOLUTION struct resolution target =
			compiler_resolve(compiler, statement->operand);

		if (!compiler_suspect_link(compiler, &target))
			note_writable(compiler, target.path);
	}
}

/* Shows a folder at inside, or by its own name if that is NULL, and has it made if need be.
 * Without a source the folder is a throwaway one. */
static int gather_kept(struct compiler *compiler, const struct statement *statement,
		       const char *source, const char *inside)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, source ?: inside);
	const struct link *link = source ? compiler_suspect_link(compiler, &target) : NULL;
	unsigned rule = compiler_rule_of(compiler, statement);
	bool keep = source && !link;

	if (link)
		compiler_warn(compiler, rule,
			      "keeps nothing in this run: %s is a link that a sandbox could have "
			      "made; remove it, or name its target",
			      link->path);
	else if (keep && target.error && target.error != ENOENT)
		return fail_errno(compiler->err, target.error, "%s: cannot use %s",
				  statement->source.text, source);
	else if (keep && !target.error && !S_ISDIR(target.status.st_mode) &&
		 statement->id != D_PERSIST)
		return fail(compiler->err, ENOTDIR, "%s: %s is not a folder",
			    statement->source.text, source);
	if (!keep && !inside)
		return 0;
	if (keep && target.error)
		strings_add(&compiler->plan->directories, target.path);
	if (keep && statement->id == D_SSH_DIR)
		compiler->targets[rule] = xstrdup(target.path);

	struct claim *claim =
		claim_new(compiler, statement, keep ? RIGHT_WRITE : RIGHT_SCRATCH, &target);

	if (statement->untrusted && !policy_widens(compiler->policy, statement) && keep)
		claim->layer = policy_baseline(compiler->policy, statement)->layer;
	claim->grant = true;
	claim->directory |= !keep;
	if (inside) {
		free(claim->path);
		claim->path = xstrdup(inside);
		claim->elsewhere = true;
	}
	return 0;
}

static int gather_limen_folders(struct compiler *compiler, const char *state)
{
	const struct policy *policy = compiler->policy;
	const struct statement *keys = policy_setting(policy, D_SSH_DIR);
	AUTO_FREE char *tools = dirs_path(DIR_DATA, policy->home, "tools");
	AUTO_FREE char *ssh = path_join(policy->home, ".ssh");
	int r = 0;

	if (!policy->hermetic && access(tools, F_OK) == 0) {
		struct claim *claim = claim_path(compiler, NULL, RIGHT_READ, tools);

		claim->rule = compiler_add_rule(compiler, D_RO, tools, NULL);
		claim->grant = true;
		claim->suspect = compiler_suspect_link(compiler, &claim->target);
	}
	if (state)
		r = gather_kept(compiler, policy_setting(policy, D_AGENT), state, NULL);
	return r
		       ?: gather_kept(compiler, keys,
				      statement_is_none(keys) ? NULL : keys->operand, ssh);
}

static int gather_persist(struct compiler *compiler, const struct statement *statement,
			  const char *state)
{
	AUTO_FREE char *source = state ? path_join(state, statement->operand) : NULL;
	AUTO_FREE char *inside = path_join(compiler->policy->home, statement->operand);

	return gather_kept(compiler, statement, source, inside);
}

/* What is wrong with the kind of file that a directive names, or NULL. */
static const char *misfit(const struct statement *statement, const struct resolution *target)
{
	mode_t mode = target->status.st_mode;

	if (statement->id == D_SOCKET && !S_ISSOCK(mode))
		return "is not a socket";
	if (statement->id == D_OVERLAY && !S_ISDIR(mode))
		return "is not a folder";
	if (statement->id == D_DEVICE && !S_ISCHR(mode) && !S_ISBLK(mode) &&
	    !(S_ISDIR(mode) && path_within(target->path, "/dev")))
		return "is not a device";
	if (path_within(target->path, "/proc"))
		return "belongs to the host's /proc, and the sandbox has its own";
	return NULL;
}

static int skip_unreachable(struct compiler *compiler, const struct statement *statement,
			    const struct resolution *target)
{
	const char *problem = target->error == ELOOP	? "is a loop of links"
			      : target->error == EACCES ? "is in a folder that you cannot enter"
			      : target->links.count ? "does not exist, though a link leads there"
						    : "does not exist";
	const char *advice = statement_path_advice(statement);

	if (statement->id == D_RW && statement->origin == ORIGIN_COMMAND_LINE)
		return fail(compiler->err, ENOENT, "--rw: %s %s; %s", target->path, problem,
			    advice ?: "create it first");
	if (!statement_in_module(statement) && statement->origin != ORIGIN_DEFAULT &&
	    !statement->outer)
		compiler_warn(compiler, compiler_rule_of(compiler, statement),
			      "is skipped: %s %s%s%s", target->path, problem, advice ? "; " : "",
			      advice ?: "");
	return 0;
}

static int gather_grant(struct compiler *compiler, const struct statement *statement,
			enum right right)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, statement->operand);
	bool suspect = compiler_suspect_link(compiler, &target);

	if (target.error)
		return skip_unreachable(compiler, statement, &target);

	const char *problem = misfit(statement, &target);

	if (problem && !suspect)
		return fail(compiler->err, EINVAL, "%s: '%s' cannot take %s, which %s",
			    statement->source.text, directives[statement->id].name, target.path,
			    problem);

	struct claim *claim = claim_new(compiler, statement, right, &target);

	claim->grant = true;
	claim->suspect = suspect && statement->manner != MANNER_DENY;
	if (!claim->suspect)
		compiler->targets[claim->rule] = xstrdup(claim->path);
	return 0;
}

static int gather_statement(struct compiler *compiler, const struct statement *statement,
			    const char *state)
{
	switch (statement->id) {
	case D_RO:
		return gather_grant(compiler, statement, RIGHT_READ);
	case D_RW:
		return gather_grant(compiler, statement, RIGHT_WRITE);
	case D_OVERLAY:
		return gather_grant(compiler, statement, RIGHT_OVERLAY);
	case D_SOCKET:
		return gather_grant(compiler, statement, RIGHT_SOCKET);
	case D_DEVICE:
		return gather_grant(compiler, statement, RIGHT_DEVICE);
	case D_PERSIST:
		return gather_persist(compiler, statement, state);
	default:
		return 0;
	}
}

void claims_gather(struct compiler *compiler)
{
	const struct policy *policy = compiler->policy;
	const struct statement *agent = policy_setting(policy, D_AGENT);
	AUTO_FREE char *state = statement_is_none(agent)
					? NULL
					: dirs_path(DIR_STATE, policy->home, agent->operand);

	find_writable(compiler, state);
	gather_frame(compiler);

	int r = gather_project(compiler) ?: gather_limen_folders(compiler, state);

	VEC_EACH(statement, &policy->statements)
		r = gather_statement(compiler, statement, state) ?: r;
	compiler->result = r;
}
