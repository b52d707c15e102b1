/* User-notify never learns a result, so a result may only stand in for a fact that it can look up.
 * That is what makes every sensor give the same verdict. */
#include "supervisor/sense/examine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/text.h"
#include "common/base/tree.h"
#include "common/protocol/hints.h"
#include "policy/host/pid_file.h"
#include "policy/judge/git_config.h"
#include "supervisor/record/sensitive.h"

/* A tightened policy must keep the links that a path went through, so they are accesses too. */
static void record_link(void *context, const char *link)
{
	const struct call_context *cx = context;
	const struct region *region = plan_region(cx->plan, link);

	if (region->right != RIGHT_READ && region->right != RIGHT_WRITE &&
	    region->right != RIGHT_OVERLAY && region->right != RIGHT_THROWAWAY)
		return;
	audit_access(cx->audit, &(struct access){ .op = OP_PROBE,
						  .target = link,
						  .judgement = { .verdict = VERDICT_ALLOWED,
								 .rule = region->rule },
						  .program = cx->program,
						  .traits = TRAIT_LINK });
}

/* What was there before a finished call, given what is there now. */
static enum presence presence_before(const struct question *question, const struct walk_result *now)
{
	enum presence presence = now->presence;

	if (!question->finished)
		return presence;
	if (question->error == ENOENT && question->intent != INTENT_USE)
		return PRESENCE_NO_PARENT;
	if (question->error == ENOENT)
		return exists(presence) ? PRESENCE_MISSING : presence;
	if (question->error == 0 && question->intent == INTENT_EXCLUSIVE)
		return PRESENCE_MISSING;
	if (question->error == 0 && question->intent == INTENT_CREATE)
		return exists(presence) && !now->file.is_new ? presence : PRESENCE_MISSING;
	if (question->error == 0 || question->error == EEXIST)
		return exists(presence) ? presence : PRESENCE_FILE;
	return presence;
}

static enum presence presence_on_host(const char *path, struct stat *status)
{
	if (lstat(path, status) == 0)
		return S_ISDIR(status->st_mode)				      ? PRESENCE_DIRECTORY
		       : S_ISREG(status->st_mode) || S_ISLNK(status->st_mode) ? PRESENCE_FILE
									      : PRESENCE_SPECIAL;

	AUTO_FREE char *parent = xstrndup(path, (size_t)(strrchr(path, '/') - path) + 1);

	return access(parent, F_OK) == 0 ? PRESENCE_MISSING : PRESENCE_NO_PARENT;
}

/* Groups and ACLs are left out, so this says yes only where it is sure. */
static bool mode_refuses(const struct file *file, enum op op)
{
	mode_t bit = op == OP_EXEC ? S_IXOTH : op == OP_WRITE ? S_IWOTH : S_IROTH;
	mode_t granting = file->ours ? bit << 6 : bit << 3 | bit;

	return file->inode && file->mode && !(file->mode & granting);
}

static bool refused_by_mode(const struct call_context *cx, const struct question *question,
			    const struct region *region, const struct walk_result *walk)
{
	enum call_kind kind = cx->call->kind;

	if (region->right == RIGHT_MASKED || question->op == OP_PROBE ||
	    (op_changes(question->op) && region->right == RIGHT_READ))
		return false;
	if (question->finished)
		return question->error == EACCES;
	return (kind == KIND_OPEN || kind == KIND_EXEC) && mode_refuses(&walk->file, question->op);
}

/* The mask falls off when the host replaces the file under it. */
static bool is_unmasked(const struct call_context *cx, const char *path, const struct stat *on_host)
{
	const struct file *inside = files_get(cx->files, path, strlen(path), 0, true);

	return inside->mode && inside->device == on_host->st_dev &&
	       inside->inode == on_host->st_ino;
}

/* So does a read-only file's mount: one `git config` on the host is enough. */
static bool is_unprotected(const struct call_context *cx, const struct region *region,
			   const struct attempt *attempt)
{
	if (region->right != RIGHT_READ || !op_changes(attempt->op) ||
	    strcmp(region->path, attempt->path) != 0)
		return false;

	AUTO_CLOSE int fd = files_open(cx->files, attempt->path);
	struct statvfs mount;

	return fd >= 0 && fstatvfs(fd, &mount) == 0 && !(mount.f_flag & ST_RDONLY);
}

static struct judgement judge(const struct call_context *cx, const struct question *question,
			      const struct region *region, const struct walk_result *walk,
			      struct attempt *attempt)
{
	struct stat on_host = { 0 };

	attempt->in_own_folder = tree_inherited(tree_descend(*cx->own_scratch, walk->path));
	attempt->refused_by_mode = refused_by_mode(cx, question, region, walk);
	if (region->right == RIGHT_MASKED || judge_needs_host(region, attempt))
		attempt->on_host = presence_on_host(walk->path, &on_host);
	if (region->right == RIGHT_MASKED && exists(attempt->on_host))
		attempt->unmasked = is_unmasked(cx, walk->path, &on_host);

	struct judgement judgement = judge_path(cx->plan, region, attempt);

	if (judgement.verdict == VERDICT_DENIED && is_unprotected(cx, region, attempt))
		return (struct judgement){
			VERDICT_ALLOWED, LEVEL_ALERT, judgement.rule,
			"read-only, but the host replaced it and its mount fell off"
		};
	/* One that the search at the start did not find. After the call there is nothing to read.
	 */
	if (judgement.verdict == VERDICT_ALLOWED && region->right == RIGHT_WRITE && !region->host &&
	    op_changes(question->op) && !question->finished && pid_file_by_name(walk->path) &&
	    pid_file_is_live(walk->path))
		return (struct judgement){ VERDICT_ALLOWED, LEVEL_ALERT, judgement.rule,
					   LIVE_PID_FILE };
	/* Probes succeed on masks, and a socket's verdict is our own gate's to enforce. */
	if (judgement.verdict == VERDICT_DENIED && question->finished && question->error == 0 &&
	    question->op != OP_PROBE && !walk->reopened && !cx->view)
		return (struct judgement){ VERDICT_ALLOWED, LEVEL_ALERT, judgement.rule,
					   "it succeeded although the policy forbids it" };
	return judgement;
}

/* Whether something other than the policy decided the call. */
static bool is_beside_the_point(const struct call_context *cx, const struct question *question,
				const struct answer *answer)
{
	const struct call *call = cx->call;
	enum verdict verdict = answer->access.judgement.verdict;
	bool redirected = answer->walk.passed_in || (question->finished && question->error == 0);

	/* Those gates log what they answer. The mount itself says EBUSY. */
	if (call->kind == KIND_RENAME && call->finished && call->error != EBUSY &&
	    text_ends_with(call->path.name, ".lock") &&
	    git_config_is_gated(cx->plan, answer->walk.path))
		return true;
	if (call->kind == KIND_OPEN && call->finished && !call->error && !call->opened &&
	    git_hook_is_gated(cx->plan, answer->walk.path, audit_exe(cx->audit, cx->program)))
		return true;
	/* The user's own redirections may lead anywhere. */
	if (answer->walk.reopened && verdict != VERDICT_ALLOWED &&
	    ((call->kind == KIND_OPEN && redirected) || !exists(answer->walk.presence)))
		return true;
	/* An open file that has lost its name, or never had one. */
	if (answer->walk.reopened && call->kind == KIND_MODIFY && !exists(answer->walk.presence))
		return true;
	if (verdict == VERDICT_DENIED)
		return false;
	return (question->finished && question->error != 0) ||
	       (answer->walk.inner_read_only && op_changes(question->op) &&
		answer->walk.presence != PRESENCE_SPECIAL);
}

/* An open for both reading and writing is recorded as a write. After a rename, the file is read
 * under a name that says nothing. */
static bool reads_contents(const struct call_context *cx, const struct attempt *attempt)
{
	return attempt->op == OP_READ ||
	       (attempt->op == OP_DELETE && cx->call->kind == KIND_RENAME &&
		attempt->inside == PRESENCE_FILE) ||
	       (attempt->op == OP_WRITE && attempt->inside == PRESENCE_FILE &&
		cx->call->kind == KIND_OPEN && (cx->call->flags & (O_ACCMODE | O_TRUNC)) == O_RDWR);
}

void examine(const struct call_context *cx, const struct question *question, struct answer *answer)
{
	struct walk_result *walk = &answer->walk;
	struct walk_request request = { .files = cx->files,
					.view = cx->view,
					.thread = cx->caller ? cx->caller->thread : 0,
					.time_ns = cx->call->time_ns,
					.fresh = !cx->call->finished,
					.path = question->path,
					.end = question->end,
					.crossed = record_link,
					.context = (void *)cx };

	answer->access =
		(struct access){ .op = question->op, .target = walk->path, .program = cx->program };
	answer->outcome = walk_path(&request, walk);
	if (walk->asked_proc && cx->caller && !trap_is_waiting(cx->caller))
		answer->outcome = WALK_UNKNOWN;
	if (answer->outcome == WALK_UNKNOWN ||
	    (answer->outcome == WALK_UNREAD && op_changes(question->op) &&
	     (!question->finished || question->error == EROFS)))
		audit_blind_spot(cx->audit, "paths that could not be resolved");
	if (answer->outcome != WALK_RESOLVED)
		return;

	const struct region *region = plan_region(cx->plan, walk->path);
	struct attempt attempt = { .op = question->op,
				   .intent = question->intent,
				   .path = walk->path,
				   .program = audit_exe(cx->audit, cx->program),
				   .brings_folder =
					   question->brings_folder &&
					   !(question->finished && S_ISREG(walk->file.mode)),
				   .gains_name = question->gains_name,
				   .device = walk->file.device,
				   .inode = walk->file.inode,
				   .inside = presence_before(question, walk) };

	if (attempt.op == OP_READ && attempt.inside == PRESENCE_DIRECTORY)
		attempt.op = OP_LIST;
	if (attempt.op == OP_READ && attempt.intent != INTENT_USE && !exists(attempt.inside))
		attempt.op = OP_WRITE;
	answer->access.op = attempt.op;
	answer->access.judgement = judge(cx, question, region, walk, &attempt);
	if (is_beside_the_point(cx, question, answer))
		answer->access.judgement.verdict = VERDICT_NONE;
	if (answer->access.judgement.verdict == VERDICT_ALLOWED && reads_contents(cx, &attempt))
		answer->access.sensitive = sensitive_in_plan(cx->plan, region, walk->path,
							     audit_command(cx->audit, cx->program));
	if (attempt.intent != INTENT_USE && !exists(attempt.inside))
		answer->access.traits |= TRAIT_CREATED;
	if (attempt.inside == PRESENCE_DIRECTORY || attempt.op == OP_LIST ||
	    cx->call->kind == KIND_MKDIR)
		answer->access.traits |= TRAIT_DIRECTORY;
	if (attempt.gains_name && region->right != RIGHT_READ)
		answer->access.traits |= TRAIT_ALIASED;
}

static void note_creation(const struct call_context *cx, const struct access *access)
{
	struct stat status;

	if (access->judgement.verdict == VERDICT_ALLOWED &&
	    region_is_temporary(plan_region(cx->plan, access->target)) &&
	    lstat(access->target, &status) == 0)
		tree_insert(cx->own_scratch, access->target)->value = cx->own_scratch;
}

void answer_record(const struct call_context *cx, const struct answer *answer)
{
	if (answer->access.judgement.verdict == VERDICT_NONE ||
	    strcmp(answer->access.target, HINTS_FILE) == 0)
		return;
	audit_access(cx->audit, &answer->access);
	repositories_note(cx->repositories, cx->plan, &answer->access);
	agent_settings_note(cx->agent_settings, &answer->access);
	if (cx->effect && (answer->access.op == OP_WRITE || answer->access.op == OP_DELETE))
		effect_note(cx->effect, &answer->access, cx->view);
	if (answer->access.op == OP_WRITE)
		note_creation(cx, &answer->access);
}
