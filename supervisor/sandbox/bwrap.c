#include "supervisor/sandbox/bwrap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/program.h"
#include "common/protocol/control.h"
#include "supervisor/sandbox/fill.h"
#include "supervisor/sandbox/input.h"

/* bwrap's arguments, and the descriptors that it gets from 0 upwards. */
struct invocation {
	struct strings words;
	VEC(int) fds;
	size_t borrowed; /* how many of the first are not ours to close */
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
	return (int)invocation->fds.count - 1;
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
		return ADD(invocation, "--ro-bind", MASK_DEVICE, mount->path);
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
		if (setup->whole || mount_is_frame(mount))
			add_mount(invocation, mount);
	add_helpers(invocation, setup->helpers);
	if (setup->input)
		ADD(invocation, "--ro-bind", setup->input, INSIDE_INPUT);
	if (plan->hermetic)
		ADD(invocation, "--symlink", plan->home, INSIDE_HOME);
	ADD(invocation, "--chdir", "/");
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

static int spawn(void *context, pid_t *ret)
{
	struct invocation *invocation = context;
	AUTO_FREE char *options = xasprintf("%d", pass_options(invocation));
	const char *argv[] = { "bwrap", "--args", options, "--", (INSIDE_HELPERS "/limen-init"),
			       NULL };

	/* In a session of its own, bwrap gets none of the terminal's signals. */
	return -invocation->error
		       ?: program_start(argv, NULL, invocation->fds.items, invocation->fds.count,
					&invocation->setup->signal_mask, ret);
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

static void invocation_clear(struct invocation *invocation)
{
	for (size_t i = invocation->borrowed; i < invocation->fds.count; i++)
		close_slot(&invocation->fds.items[i]);
	free(invocation->fds.items);
	strings_clear(&invocation->words);
}

bool bwrap_same(const struct bwrap_setup *one, const struct bwrap_setup *other)
{
	AUTO(invocation_clear) struct invocation a = { 0 };
	AUTO(invocation_clear) struct invocation b = { 0 };

	add_sandbox(&a, one);
	add_sandbox(&b, other);

	/* What goes by descriptor is not compared. */
	bool same = !one->whole && !other->whole && !a.fds.count && !a.error && !b.error &&
		    a.words.count == b.words.count;

	for (size_t i = 0; same && i < a.words.count; i++)
		same = strcmp(a.words.items[i], b.words.items[i]) == 0;
	return same;
}

int bwrap_spawn(const struct bwrap_setup *setup, pid_t *ret, struct error *err)
{
	const int borrowed[] = { -1, -1, setup->message_fd, [CONTROL_FD] = setup->control_fd };
	AUTO(invocation_clear)
	struct invocation invocation = { .borrowed = ARRAY_SIZE(borrowed), .setup = setup };

	ARRAY_EACH(fd, borrowed)
		VEC_PUSH(&invocation.fds, *fd);
	add_sandbox(&invocation, setup);

	int r = overlay_ns_spawn(setup->overlay_ns, spawn, &invocation, ret);

	return r < 0 ? bwrap_spawn_failed(-r, err) : 0;
}
