#include "supervisor/sandbox/bwrap.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/program.h"
#include "common/protocol/control.h"
#include "supervisor/sandbox/input.h"

/* bwrap's arguments, and the descriptors that it gets from CONTROL_FD upwards. */
struct invocation {
	struct strings words;
	VEC(int) fds;
	int error;
	const struct bwrap_setup *setup;
};

#define ADD(invocation, ...) add_words(invocation, (const char *[]){ __VA_ARGS__, NULL })

static void add_words(struct invocation *invocation, const char **words)
{
	for (; *words; words++)
		strings_add(&invocation->words, *words);
}

/* Takes fd, or notes errno if it is negative. Returns the number that bwrap will know it by. */
static int pass_fd(struct invocation *invocation, int fd)
{
	if (fd < 0)
		invocation->error = errno;
	VEC_PUSH(&invocation->fds, fd);
	return CONTROL_FD + (int)invocation->fds.count - 1;
}

static int pass_data(struct invocation *invocation, const char *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("limen", MFD_CLOEXEC);
	bool written = fd >= 0 && file_write_fd(fd, data, size) == 0 && lseek(fd, 0, SEEK_SET) == 0;

	return pass_fd(invocation, written ? take_fd(&fd) : -1);
}

static void add_mount(struct invocation *invocation, const struct mount *mount)
{
	char number[16];

	switch (mount->kind) {
	case MOUNT_BIND:
		return ADD(invocation, "--bind", mount->source, mount->path);
	case MOUNT_RO_BIND:
		return ADD(invocation, "--ro-bind", mount->source, mount->path);
	case MOUNT_DEV_BIND:
		return ADD(invocation, "--dev-bind", mount->source, mount->path);
	case MOUNT_OVERLAY: /* overlays_prepare() has turned each into a bind */
		invocation->error = EINVAL;
		return;
	case MOUNT_TMPFS:
	case MOUNT_DIR:
		snprintf(number, sizeof(number), "%04o", mount->mode);
		return ADD(invocation, "--perms", number,
			   mount->kind == MOUNT_DIR ? "--dir" : "--tmpfs", mount->path);
	case MOUNT_MASK_FILE:
		/* Only a device refuses even a nested sandbox's root, and git stages none. Watchers
		 * of a mask hear of each write to the device, so it is the one that takes none. */
		return ADD(invocation, "--ro-bind", "/dev/full", mount->path);
	case MOUNT_DATA:
	case MOUNT_FILE:
		snprintf(number, sizeof(number), "%d",
			 pass_data(invocation, mount->source, strlen(mount->source)));
		return ADD(invocation, "--perms", "0644",
			   mount->kind == MOUNT_FILE ? "--file" : "--ro-bind-data", number,
			   mount->path);
	case MOUNT_SYMLINK:
		return ADD(invocation, "--symlink", mount->source, mount->path);
	case MOUNT_PROC:
		return ADD(invocation, "--proc", mount->path);
	case MOUNT_DEV:
		return ADD(invocation, "--dev", mount->path);
	case MOUNT_SEAL:
		return ADD(invocation, "--remount-ro", mount->path);
	}
}

static void add_helpers(struct invocation *invocation, const char *helpers)
{
	/* What $PLATFORM in INSIDE_SHIM may turn into. musl leaves it as it is. */
	static const char *const platforms[][2] = {
		{ "x86_64", "lib" },	  { "haswell", "lib" },	  { "xeon_phi", "lib" },
		{ "aarch64", "lib" },	  { "$PLATFORM", "lib" }, { "i686", "lib/compat" },
		{ "i586", "lib/compat" },
	};

	ADD(invocation, "--ro-bind", helpers, INSIDE_HELPERS);
	ADD(invocation, "--symlink", "../lib/limen", INSIDE_DIR "/bin/limen");
	ARRAY_EACH(platform, platforms) {
		AUTO_FREE char *link = path_join(INSIDE_DIR, (*platform)[0]);

		ADD(invocation, "--symlink", (*platform)[1], link);
	}
}

static void add_sandbox(struct invocation *invocation, const struct bwrap_setup *setup)
{
	const struct plan *plan = setup->plan;

	ADD(invocation, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
	    "--unshare-cgroup-try", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL");
	if (plan->net.mode != NETWORK_ON)
		ADD(invocation, "--unshare-net");
	if (plan->hermetic) /* the one name that resolves everywhere */
		ADD(invocation, "--hostname", "localhost");
	if (plan->user_id) {
		ADD(invocation, "--uid");
		strings_addf(&invocation->words, "%u", plan->user_id);
	}
	VEC_EACH(mount, &plan->mounts)
		add_mount(invocation, mount);
	add_helpers(invocation, setup->helpers);
	if (setup->input)
		ADD(invocation, "--ro-bind", setup->input, INSIDE_INPUT);
	if (plan->hermetic)
		ADD(invocation, "--symlink", plan->home, INSIDE_HOME);
	ADD(invocation, "--chdir", plan->cwd);
}

/* The options go through a descriptor, which keeps the user's paths out of `ps`. */
static int pass_options(struct invocation *invocation)
{
	AUTO_FREE char *packed = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&packed, &size));

	VEC_EACH(word, &invocation->words)
		fwrite(*word, 1, strlen(*word) + 1, out);
	fclose(out);
	return pass_data(invocation, packed, size);
}

/* Moves each descriptor past all the target numbers first, so that none overwrites another. */
static int arrange_fds(posix_spawn_file_actions_t *actions, struct invocation *invocation,
		       int message_fd)
{
	int next = CONTROL_FD, end = CONTROL_FD + (int)invocation->fds.count;
	int r = posix_spawn_file_actions_adddup2(actions, message_fd, STDERR_FILENO);

	r = r ?: posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	r = r ?: posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO);
	VEC_EACH(fd, &invocation->fds) {
		AUTO_CLOSE int low = *fd;

		*fd = fcntl(low, F_DUPFD_CLOEXEC, end);
		r = r ?: *fd < 0 ? errno : posix_spawn_file_actions_adddup2(actions, *fd, next++);
	}
	return r ?: posix_spawn_file_actions_addclosefrom_np(actions, end);
}

static int spawn(void *context, pid_t *ret)
{
	struct invocation *invocation = context;
	const struct bwrap_setup *setup = invocation->setup;
	AUTO_FREE char *options = xasprintf("%d", pass_options(invocation));
	const char *argv[] = { "bwrap", "--args", options, "--", (INSIDE_HELPERS "/limen-init"),
			       NULL };
	AUTO_FREE char *bwrap = program_find(argv[0]);
	char *no_variables[] = { NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	/* In a session of its own, bwrap gets none of the terminal's signals. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, setup->signal_mask);

	int r = !bwrap ? ENOENT : invocation->error ?: arrange_fds(&actions, invocation, setup->message_fd);

	r = r ?: posix_spawn(ret, bwrap, &actions, &attributes, (char **)argv, no_variables);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return -r;
}

int bwrap_spawn_failed(int error, struct error *err)
{
	if (error == ENOENT)
		return fail(err, ENOENT,
			    "there is no bwrap in " PROGRAM_PATH
			    ", and limen does not search PATH; "
			    "install bubblewrap, for example with 'sudo apt install bubblewrap', "
			    "or build limen with 'make PROGRAM_PATH=FOLDER'");
	return fail_errno(err, error, "cannot start bwrap");
}

int bwrap_spawn(const struct bwrap_setup *setup, pid_t *ret, struct error *err)
{
	struct invocation invocation = { .setup = setup };

	pass_fd(&invocation, fcntl(setup->control_fd, F_DUPFD_CLOEXEC, CONTROL_FD));
	add_sandbox(&invocation, setup);

	int r = overlay_ns_spawn(setup->overlay_ns, spawn, &invocation, ret);

	VEC_EACH(fd, &invocation.fds)
		close_slot(fd);
	free(invocation.fds.items);
	strings_clear(&invocation.words);
	return r < 0 ? bwrap_spawn_failed(-r, err) : 0;
}
