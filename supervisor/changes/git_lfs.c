/* git-lfs installs its hooks on first use, and goes on without a word if it cannot. A push would
 * then upload no object. So its opens of the read-only hooks are trapped: limen writes a pre-push
 * hook of its own wording, and what git-lfs writes is thrown away. Any program can take that
 * name, and gains only this hook. */
#include <string.h>
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/git/pointer.h"
#include "policy/judge/git_config.h"
#include "supervisor/call/proc.h"
#include "supervisor/changes/git_place.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"

#define PRE_PUSH "pre-push"

/* Every git-lfs takes this for an old one of its own, which the host's will bring up to date. */
static const char pre_push[] = "#!/bin/sh\ngit lfs pre-push \"$@\"\n";

enum {
	HOOK_LIMIT = 1024,
};

static bool is_wanted(const struct plan *plan)
{
	return plan->git_configs.count;
}

static int prepare(UNUSED void *state, struct run_context *run, UNUSED struct error *err)
{
	run->traps |= TRAP_NEW_SCRIPTS;
	return 0;
}

static int install(struct run_context *run, const char *hooks, const char *path)
{
	AUTO_CLOSE int folder = open(hooks, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int fd = openat(folder, PRE_PUSH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
	int r = fd < 0 ? -errno : file_write_fd(fd, pre_push, strlen(pre_push));
	struct judgement judgement = { VERDICT_ALLOWED, LEVEL_NOTICE,
				       plan_region(run->plan, path)->rule,
				       "the hook that uploads LFS objects, written for git-lfs" };

	if (r < 0 && fd >= 0)
		unlinkat(folder, PRE_PUSH, 0);
	if (r == 0)
		audit_access(run->audit, &(struct access){ .op = OP_WRITE,
							   .target = path,
							   .judgement = judgement,
							   .traits = TRAIT_CREATED });
	return r;
}

/* Whether the hook is now as git-lfs needs it. One of the user's own stays, and is refused. The
 * other hooks only make lockable files read-only, and are left to the host's git-lfs. */
static bool provide(struct run_context *run, const char *path)
{
	const char *name = path_name(path);
	AUTO_FREE char *hooks = path_parent(path);
	AUTO_FREE char *text = git_file_read(hooks, name, HOOK_LIMIT, NULL);
	AUTO_FREE char *command = xasprintf("\ngit lfs %s \"$@\"", name);

	if (file_mode(hooks, name))
		return text && strstr(text, command);
	return strcmp(name, PRE_PUSH) != 0 || install(run, hooks, path) == 0;
}

static bool on_trapped(UNUSED void *state, struct run_context *run,
		       const struct trapped_call *trapped)
{
	const struct trap *trap = &trapped->trap;
	struct decoded_call decoded;
	char exe[PATH_MAX];

	if (run->replay || !trapped->row ||
	    !filter_is_new_script(trapped->row, trapped->arguments) ||
	    decode_call(trapped, &decoded) != 0)
		return false;

	AUTO_CLOSE int place = git_place_open(trap->thread, &decoded.call.path);
	AUTO_FREE char *hooks = place < 0 ? NULL : folder_name_of(place);
	AUTO_FREE char *path = hooks ? path_join(hooks, path_name(decoded.call.path.name)) : NULL;

	if (!path || !proc_link(trap->thread, "exe", exe) ||
	    !git_hook_is_gated(run->plan, path, exe) || !git_place_is(place, hooks) ||
	    !provide(run, path))
		return false;

	AUTO_CLOSE int sink = memfd_create("hook", MFD_CLOEXEC);

	trap_return(trap, sink < 0 ? -errno : trap_lend_fd(trap, sink, true));
	return true;
}

const struct feature git_lfs_feature = {
	.wanted = is_wanted,
	.prepare = prepare,
	.trapped = on_trapped,
};
