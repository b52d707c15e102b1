/* Two ways in which git would end well and leave a checkout that is not what it seems: a new
 * worktree in throwaway space, and a switch that reaches beyond the project. The git folder's files
 * are the sandbox's, and are only read. */
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/hints.h"
#include "policy/advice/permit.h"
#include "policy/git/pointer.h"
#include "policy/host/resolve.h"
#include "supervisor/call/proc.h"
#include "supervisor/changes/git_place.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"

struct checkouts {
	char *stray; /* the latest worktree that was refused */
	char *by_git,
		*by_any; /* the first file of the rest of the checkout that stayed as it was */
};

static bool is_wanted(const struct plan *plan)
{
	return plan->git_folder && plan->cwd_mode != CWD_READ;
}

static int prepare(UNUSED void *state, struct run_context *run, UNUSED struct error *err)
{
	run->traps |= TRAP_RENAMES;
	return 0;
}

/* The checkout that the worktree with this HEAD will have, or NULL. The caller frees. */
static char *checkout_of(const struct plan *plan, pid_t thread, const struct call_path *head)
{
	AUTO_FREE char *whole = path_join(head->base ?: "/", head->name);
	AUTO_FREE char *folder = path_parent(whole);
	AUTO_FREE char *above = path_parent(folder);

	if (strcmp(path_name(above), "worktrees") != 0 ||
	    !right_is_visible(plan_region(plan, folder)->right))
		return NULL;

	AUTO_CLOSE int place = git_place_open(thread, head);
	AUTO_FREE char *held = xasprintf("/proc/self/fd/%d", place);
	size_t size;
	AUTO_FREE char *text = git_file_read(held, "gitdir", PATH_MAX, &size);
	char named[PATH_MAX];

	if (!text || !git_pointer_parse(text, size, GIT_POINTER_PLAIN, named))
		return NULL;

	AUTO_FREE char *pointer = path_join(folder, named);
	AUTO_RESOLUTION struct resolution target = resolve_path(pointer, NULL);

	return path_parent(target.path);
}

/* Whoever puts one in /tmp means it to go, unless the project is there too. */
static bool would_vanish(const struct plan *plan, const char *checkout)
{
	enum right right = plan_region(plan, checkout)->right;
	AUTO_FREE char *beside = path_parent(plan->project);

	return right == RIGHT_THROWAWAY ||
	       (right == RIGHT_SCRATCH && beside[1] && path_within(checkout, beside));
}

/* `git worktree add` sets the new HEAD before it checks anything out, and tidies up if it cannot.
 */
static bool on_trapped(void *state, struct run_context *run, const struct trapped_call *trapped)
{
	struct checkouts *checkouts = state;
	struct decoded_call decoded;
	char name[PATH_MAX];

	/* One read settles it for nearly every rename. */
	if (!trapped->row || trapped->row->kind != KIND_RENAME ||
	    proc_string(trapped->trap.thread, trapped->arguments[trapped->row->path2], name) < 0 ||
	    !text_ends_with(name, "/HEAD") || decode_call(trapped, &decoded) != 0)
		return false;

	AUTO_FREE char *checkout =
		checkout_of(run->plan, trapped->trap.thread, &decoded.call.path2);

	if (!checkout || !would_vanish(run->plan, checkout))
		return false;
	free(checkouts->stray);
	checkouts->stray = TAKE(checkout);
	trap_return(&trapped->trap, -HINT_STRAY_WORKTREE);
	return true;
}

static void on_access(void *state, struct run_context *run, const struct access *access)
{
	struct checkouts *checkouts = state;
	const struct plan *plan = run->plan;

	if (access->judgement.verdict != VERDICT_DENIED || !op_changes(access->op) ||
	    access->judgement.level < LEVEL_NOTICE ||
	    !rule_is_rest_of_checkout(&plan->rules.items[access->judgement.rule], plan->project))
		return;

	const char *exe = audit_exe(run->audit, access->program) ?: "";
	/* git that cannot lock its own files stops before it changes any other. */
	bool goes_on = strcmp(path_name(exe), "git") == 0 &&
		       !path_within(access->target, plan->git_folder);
	char **first = goes_on ? &checkouts->by_git : &checkouts->by_any;

	*first = *first ?: path_abbreviate(access->target, plan->home);
}

static void finish(void *state, struct run_context *run, struct error *err)
{
	const struct checkouts *checkouts = state;

	if (checkouts->stray) {
		AUTO_FREE char *path = path_abbreviate(checkouts->stray, run->plan->home);
		AUTO_FREE char *option = permit_option(&(struct refusal){
			.op = OP_WRITE,
			.target = checkouts->stray,
			.rule = &run->plan->rules
					 .items[plan_region(run->plan, checkouts->stray)->rule],
			.home = run->plan->home,
			.project = run->plan->project,
			.missing = true,
			.directory = true,
			.diverted = true });

		error_add(err, 0,
			  "the worktree %s was refused, since it would have vanished at exit; make "
			  "it "
			  "inside the project, or start with %s",
			  path, option ?: "--rw");
	}
	if (checkouts->by_git)
		error_add(
			err, 0,
			"git could not change %s, which is outside the project, so the checkout is "
			"half updated and `git commit -a` would revert the rest; to repair it, run "
			"`" HINT_REPAIR "` in the project's folder, and next time start with --use "
			"whole-repository",
			checkouts->by_git);
	else if (checkouts->by_any)
		error_add(err, 0,
			  "%s is outside the project, so what tried to change it may be half done; "
			  "run it again with --use whole-repository",
			  checkouts->by_any);
}

static void close_checkouts(void *state, UNUSED struct error *err)
{
	struct checkouts *checkouts = state;

	free(checkouts->stray);
	free(checkouts->by_git);
	free(checkouts->by_any);
}

const struct feature git_checkouts_feature = {
	.size = sizeof(struct checkouts),
	.wanted = is_wanted,
	.prepare = prepare,
	.trapped = on_trapped,
	.accessed = on_access,
	.finish = finish,
	.close = close_checkouts,
};
