/* git saves a setting by renaming config.lock over config, which the read-only mount refuses. That
 * rename is trapped, and limen makes a harmless change itself. The lock file is the sandbox's, and
 * may change at any moment, so it is read once, and what was judged is what is written. */
#include "policy/judge/git_config.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/git/pointer.h"
#include "supervisor/changes/git_place.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"

#define LOCK ".lock"
#define MOST_REFUSALS 64
#define MOST_SETTINGS 4000 /* addresses are compared in pairs */

struct outcome {
	const char *path;
	char *refusal; /* NULL if it was saved */
	bool runs_program;
};

struct git_gate {
	VEC(struct outcome) outcomes;
	program_id writer; /* of the latest lock file */
};

static bool is_wanted(const struct plan *plan)
{
	return plan->git_configs.count;
}

static int prepare(UNUSED void *state, struct run_context *run, UNUSED struct error *err)
{
	run->traps |= TRAP_RENAMES;
	return 0;
}

/* The gated config that the caller means by this name with suffix, or NULL. */
static const char *config_named(const struct plan *plan, pid_t thread,
				const struct call_path *named, const char *suffix)
{
	AUTO_CLOSE int place = git_place_open(thread, named);

	VEC_EACH(path, &plan->git_configs) {
		AUTO_FREE char *name = xasprintf("%s%s", path_name(*path), suffix);
		AUTO_FREE char *parent = path_parent(*path);

		if (strcmp(path_name(named->name), name) == 0 && git_place_is(place, parent))
			return *path;
	}
	return NULL;
}

/* In place, since a new file would lose the mount. Room is made first, and the end is cut last: at
 * each step git can read the file, and finds all of the old settings or all of the new. */
static int overwrite(const char *path, const char *text, size_t size)
{
	AUTO_CLOSE int fd =
		open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
	struct stat old;

	if (fd < 0 || fstat(fd, &old) < 0)
		return -errno;

	size_t padded = size > (size_t)old.st_size ? size : (size_t)old.st_size;
	AUTO_FREE char *bytes = memset(xcalloc(padded + 1, 1), '\n', padded);

	if (padded && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)padded) < 0 &&
	    errno != EOPNOTSUPP)
		return -errno;
	return file_write_fd(fd, memcpy(bytes, text, size), padded)
		       ?: ftruncate(fd, (off_t)size) < 0 ? -errno
							 : 0;
}

static void remember(struct git_gate *gate, struct outcome outcome)
{
	VEC_EACH(known, &gate->outcomes)
		if (known->path == outcome.path &&
		    strcmp(known->refusal ?: "", outcome.refusal ?: "") == 0)
			return free(outcome.refusal);
	/* The record has one access for each level anyway, so a flood must not push out the worst.
	 */
	if (outcome.refusal && gate->outcomes.count >= (size_t)MOST_REFUSALS
							       << outcome.runs_program)
		return free(outcome.refusal);
	VEC_PUSH(&gate->outcomes, outcome);
}

static int save(struct git_gate *gate, const struct plan *plan, const char *path)
{
	AUTO(git_config_clear) struct git_config old = { 0 }, new = { 0 };
	AUTO_FREE char *lock = xasprintf("%s" LOCK, path);
	size_t size;
	AUTO_FREE char *text = git_file_read("/", lock, GIT_CONFIG_LIMIT, &size);
	bool readable = text && strlen(text) == size && git_config_parse(text, &new) &&
			git_config_read("/", path, &old) && new.count <= MOST_SETTINGS;
	const char *key = readable ? judge_git_config(plan, &old, &new) : NULL;

	if (key || !readable) {
		remember(gate, (struct outcome){ path,
						 key ? xasprintf("it changes %.200s", key)
						     : xstrdup("limen cannot check this change"),
						 !key || git_key_runs_program(key) });
		return -EROFS;
	}

	int r = overwrite(path, text, size);

	if (r < 0)
		return r;
	unlink(lock);
	remember(gate, (struct outcome){ .path = path });
	return 0;
}

static bool on_trapped(void *state, struct run_context *run, const struct trapped_call *trapped)
{
	const struct trap *trap = &trapped->trap;
	struct decoded_call decoded;
	const struct call *call = &decoded.call;

	if (run->replay || !trapped->row || trapped->row->kind != KIND_RENAME ||
	    decode_call(trapped, &decoded) != 0 ||
	    !text_starts_with(path_name(call->path.name), "config"))
		return false;

	const char *path = config_named(run->plan, trap->thread, &call->path, LOCK);

	if (!path || path != config_named(run->plan, trap->thread, &call->path2, ""))
		return false;
	trap_return(trap, call->flags ? -EINVAL : save(state, run->plan, path));
	return true;
}

static void on_access(void *state, UNUSED struct run_context *run, const struct access *access)
{
	if (access->op == OP_WRITE && text_ends_with(access->target, LOCK) &&
	    text_starts_with(path_name(access->target), "config"))
		((struct git_gate *)state)->writer = access->program;
}

/* A file that was missing at the start had no mount to keep the run from making it. */
static bool is_new(const struct plan *plan, const char *path)
{
	return strcmp(plan_region(plan, path)->path, path) != 0 && file_mode(path, "");
}

static void set_aside(const char *path, struct error *err)
{
	AUTO_FREE char *folder = xasprintf("%s.refused-XXXXXX", path);
	AUTO_FREE char *aside = mkdtemp(folder) ? path_join(folder, path_name(path)) : NULL;

	if (aside && rename(path, aside) == 0)
		error_add(err, 0,
			  "the new %s would steer the host's git, so it is now in %s; if you made "
			  "it yourself, move it back",
			  path, folder);
	else
		error_add(err, errno, "remove %s before you run git here; limen cannot", path);
}

static void disarm(const struct plan *plan, const char *worktree_config, struct error *err)
{
	AUTO(git_config_clear) struct git_config none = { 0 }, made = { 0 };
	AUTO_FREE char *folder = path_parent(worktree_config);
	AUTO_FREE char *pointer = path_join(folder, "commondir");

	if (is_new(plan, pointer))
		set_aside(pointer, err);
	if (is_new(plan, worktree_config) &&
	    (!S_ISREG(file_mode(worktree_config, "")) ||
	     !git_config_read("/", worktree_config, &made) || made.count > MOST_SETTINGS ||
	     judge_git_config(plan, &none, &made)))
		set_aside(worktree_config, err);
}

/* Only now is it certain that the sensors have told us who wrote the lock file. */
static void finish(void *state, struct run_context *run, struct error *err)
{
	const struct git_gate *gate = state;

	VEC_EACH(path, &run->plan->git_configs)
		if (strcmp(path_name(*path), "config.worktree") == 0)
			disarm(run->plan, *path, err);
	VEC_EACH(outcome, &gate->outcomes) {
		struct judgement judgement = { VERDICT_ALLOWED, LEVEL_NONE,
					       (unsigned)run->plan->settings[D_GIT_CONFIG],
					       outcome->refusal };

		if (outcome->refusal) {
			judgement.verdict = VERDICT_DENIED;
			judgement.level = outcome->runs_program ? LEVEL_ALERT : LEVEL_NOTICE;
		}
		audit_access(run->audit, &(struct access){ .op = OP_WRITE,
							   .target = outcome->path,
							   .judgement = judgement,
							   .program = gate->writer });
	}
}

static void close_gate(void *state, UNUSED struct error *err)
{
	struct git_gate *gate = state;

	VEC_EACH(outcome, &gate->outcomes)
		free(outcome->refusal);
	free(gate->outcomes.items);
}

const struct feature git_config_feature = {
	.size = sizeof(struct git_gate),
	.wanted = is_wanted,
	.prepare = prepare,
	.trapped = on_trapped,
	.accessed = on_access,
	.finish = finish,
	.close = close_gate,
};
