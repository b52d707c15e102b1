#include "supervisor/sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "supervisor/sandbox/fill.h"
#include "supervisor/sandbox/input.h"

/* The frame has the host's mounts as they were. After a wait for the user it is made again. */
#define FRESH_NS (UINT64_C(5000) * NS_PER_MS)

static int launch(struct sandbox *sandbox, struct error *err)
{
	int control[2], messages[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0)
		return fail_errno(err, errno, "cannot make a socket for the sandbox");

	AUTO_CLOSE int ours = control[0], theirs = control[1];

	if (setsockopt(ours, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ||
	    pipe2(messages, O_CLOEXEC | O_NONBLOCK) < 0)
		return fail_errno(err, errno, "cannot make a pipe for the sandbox");

	AUTO_CLOSE int reader = messages[0], writer = messages[1];

	sandbox->setup.control_fd = theirs;
	sandbox->setup.message_fd = writer;
	setrlimit(RLIMIT_NOFILE, &sandbox->descriptors);

	int r = bwrap_spawn(&sandbox->setup, &sandbox->bwrap, err);

	sandbox->launched_ns = clock_ns(CLOCK_BOOTTIME);
	sandbox->control = take_fd(&ours);
	sandbox->messages = take_fd(&reader);
	return r;
}

static void stop(struct sandbox *sandbox)
{
	siginfo_t ended;

	/* limen-init exits when this closes, and bwrap after it. */
	close_slot(&sandbox->control);
	close_slot(&sandbox->listener);
	close_slot(&sandbox->messages);
	ARRAY_EACH(fd, sandbox->fds)
		close_slot(fd);
	if (sandbox->bwrap && waitid(P_PID, (id_t)sandbox->bwrap, &ended, WEXITED | WNOWAIT) == 0) {
		kill(-sandbox->bwrap, SIGKILL); /* see await_word_or_death() */
		waitpid(sandbox->bwrap, NULL, 0);
	}
	sandbox->bwrap = 0;
}

static struct sandbox *sandbox_new(const struct plan *plan, const struct overlay_ns *overlay_ns,
				   const char *helpers, const sigset_t *signal_mask)
{
	struct sandbox *sandbox = xcalloc(1, sizeof(*sandbox));

	/* Overlays are mounted in a namespace that only bwrap starts in. */
	*sandbox = (struct sandbox){ .setup = { plan, xstrdup(helpers), *signal_mask,
						.overlay_ns = overlay_ns,
						.whole = overlay_ns && overlay_ns->user >= 0 },
				     .control = -1,
				     .messages = -1,
				     .listener = -1,
				     .input = -1 };
	memset(sandbox->fds, -1, sizeof(sandbox->fds));
	getrlimit(RLIMIT_NOFILE, &sandbox->descriptors);
	return sandbox;
}

DEFINE_SLOT(struct sandbox *, sandbox_free)

int sandbox_spawn_early(const struct plan *sketch, const char *helpers, struct sandbox **ret,
			struct error *err)
{
	sigset_t signal_mask;

	sigprocmask(SIG_BLOCK, NULL, &signal_mask);

	AUTO(sandbox_free_slot)
	struct sandbox *sandbox = sandbox_new(sketch, NULL, helpers, &signal_mask);
	int r = input_find(sketch, &sandbox->setup.input, err) ?: launch(sandbox, err);

	if (r == 0)
		*ret = TAKE(sandbox);
	return r;
}

/* Filling takes a descriptor for each mount. Once the table of descriptors is shared, the kernel
 * waits some 15 ms whenever it has to grow, so it grows now. */
static void make_room_for_descriptors(const struct sandbox *sandbox)
{
	const int others = 48;
	rlim_t most = sandbox->descriptors.rlim_max;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
	close_slot(&(int){ fcntl(sandbox->control, F_DUPFD_CLOEXEC,
				 (int)sandbox->setup.plan->mounts.count + others) });
}

/* Takes over early's bwrap if that is doing what ours would, and otherwise starts one. */
static int adopt_or_launch(struct sandbox *sandbox, struct sandbox *early, struct error *err)
{
	int r = 0;

	if (early && clock_ns(CLOCK_BOOTTIME) - early->launched_ns < FRESH_NS &&
	    bwrap_same(&early->setup, &sandbox->setup)) {
		sandbox->bwrap = early->bwrap;
		sandbox->control = take_fd(&early->control);
		sandbox->messages = take_fd(&early->messages);
		early->bwrap = 0;
	} else {
		if (early)
			stop(early);
		r = launch(sandbox, err);
	}
	make_room_for_descriptors(sandbox);
	return r;
}

int sandbox_spawn(const struct plan *plan, const struct overlay_ns *overlay_ns, const char *helpers,
		  const sigset_t *signal_mask, struct sandbox *early, struct sandbox **ret,
		  struct error *err)
{
	AUTO(sandbox_free_slot)
	struct sandbox *sandbox = sandbox_new(plan, overlay_ns, helpers, signal_mask);
	int r = input_find(plan, &sandbox->setup.input, err)
			?: adopt_or_launch(sandbox, early, err);

	if (r == 0)
		*ret = TAKE(sandbox);
	return r;
}

static int explain_early_end(struct sandbox *sandbox, struct error *err)
{
	char said[2048] = "";
	int status = 0;

	waitpid(sandbox->bwrap, &status, 0);
	sandbox->bwrap = 0;
	if (read(sandbox->messages, said, sizeof(said) - 1) <= 0)
		snprintf(said, sizeof(said), "bwrap %s %d and said nothing",
			 WIFSIGNALED(status) ? "was killed by signal" : "exited with status",
			 WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
	for (char *rest, *line = strtok_r(said, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		error_add(err, 0, "%s", line);
	return -ECHILD;
}

static int expect(struct sandbox *sandbox, enum control_type type, int fds[CONTROL_MAX_FDS],
		  struct error *err)
{
	struct control_message message;
	int r = control_receive(sandbox->control, &message, fds);

	if (r == -EPIPE)
		return explain_early_end(sandbox, err);
	if (r < 0)
		return fail_errno(err, -r, "cannot hear from the sandbox");
	if (message.type == CONTROL_SETUP_FAILED)
		return fail_errno(err, message.value, "nothing ran; see 'limen doctor': cannot %s",
				  message.step);
	if (message.type != (int)type)
		return fail(err, EPROTO, "limen-init is from another version; install limen again");
	return 0;
}

/* The kernel translates the sender's id into our PID namespace. */
static pid_t peek_sender(int socket)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(struct ucred))];
	} control = { 0 };
	struct msghdr packet = { .msg_control = &control, .msg_controllen = sizeof(control) };
	struct ucred sender = { 0 };

	if (recvmsg(socket, &packet, MSG_PEEK) >= 0 && control.header.cmsg_type == SCM_CREDENTIALS)
		memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
	setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){ 0 }, sizeof(int));
	return sender.pid;
}

static bool is_covered(const struct plan *plan, const struct mount *mount)
{
	for (const struct mount *later = mount + 1; later < plan->mounts.items + plan->mounts.count;
	     later++)
		if (later->kind != MOUNT_SEAL && path_within(mount->path, later->path))
			return true;
	return false;
}

/* bwrap looks each source up again by name. Another sandbox, running in the same project, could
 * have put a link there since we planned. */
static int check_mounts(const struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	VEC_EACH(mount, &plan->mounts) {
		struct stat seen;

		if (!mount->inode || (mount->kind != MOUNT_BIND && mount->kind != MOUNT_RO_BIND))
			continue;
		if (fstatat(sandbox->fds[READY_ROOT], mount->path + 1, &seen,
			    AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0 &&
		    seen.st_dev == mount->device && seen.st_ino == mount->inode)
			continue;
		if (!is_covered(plan, mount))
			return fail(err, ESTALE,
				    "%s was replaced while the sandbox was being built; run again",
				    mount->source);
	}
	return 0;
}

/* If bwrap is killed early, its child waits for it for ever, and keeps our socket open. */
static void await_word_or_death(const struct sandbox *sandbox)
{
	AUTO_CLOSE int bwrap = (int)syscall(SYS_pidfd_open, sandbox->bwrap, 0);
	struct pollfd news[] = { { sandbox->control, POLLIN, 0 }, { bwrap, POLLIN, 0 } };

	if (poll(news, 2, -1) > 0 && news[1].revents)
		kill(-sandbox->bwrap, SIGKILL);
}

int sandbox_await(struct sandbox *sandbox, struct error *err)
{
	struct bwrap_setup *setup = &sandbox->setup;

	await_word_or_death(sandbox);
	sandbox->init = peek_sender(sandbox->control);

	int r = expect(sandbox, CONTROL_READY, sandbox->fds, err);

	if (r == 0 && !setup->whole &&
	    fill_frame(setup->plan, sandbox->fds[READY_MOUNT_NAMESPACE]) < 0) {
		stop(sandbox);
		setup->whole = true;
		return adopt_or_launch(sandbox, NULL, err) ?: sandbox_await(sandbox, err);
	}
	r = r ?: check_mounts(sandbox, setup->plan, err);
	if (r == 0 && setup->input)
		r = sandbox->input = input_open(sandbox->fds[READY_ROOT], err);
	return r < 0 ? r : 0;
}

int sandbox_put_file(const struct sandbox *sandbox, const char *path, const void *data, size_t size,
		     struct error *err)
{
	AUTO_CLOSE int fd = openat(sandbox->fds[READY_ROOT], path + 1,
				   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
	int r = fd < 0 ? -errno : file_write_fd(fd, data, size);

	return r < 0 ? fail_errno(err, -r, "cannot write %s in the sandbox", path) : 0;
}

static uint32_t count_words(char *const *words)
{
	uint32_t count = 0;

	while (words[count])
		count++;
	return count;
}

static void write_words(FILE *out, char *const *words)
{
	for (; *words; words++)
		fwrite(*words, 1, strlen(*words) + 1, out);
}

int sandbox_send_job(const struct sandbox *sandbox, int control, const struct job_setup *job)
{
	struct job_header header = { .instructions = job->filter.len,
				     .arguments = count_words(job->arguments),
				     .variables = count_words(job->variables),
				     .terminal = job->terminal,
				     .umask = job->umask,
				     .flags = job->flags };
	AUTO_CLOSE int fd = memfd_create("job", MFD_CLOEXEC);
	AUTO_FCLOSE FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out)
		return -errno;

	int fds[START_FDS] = { job->streams[0], job->streams[1], job->streams[2], take_fd(&fd) };

	fwrite(&header, sizeof(header), 1, out);
	fwrite(job->filter.filter, sizeof(struct sock_filter), job->filter.len, out);
	write_words(out, (char *[]){ sandbox->setup.plan->cwd, NULL });
	write_words(out, job->arguments);
	write_words(out, job->variables);
	if (fflush(out) != 0)
		return -errno;
	return control_send(control, &(struct control_message){ .type = CONTROL_START }, fds,
			    START_FDS);
}

int sandbox_start(struct sandbox *sandbox, const struct job_setup *job, struct error *err)
{
	int fds[CONTROL_MAX_FDS];
	int r = sandbox_send_job(sandbox, sandbox->control, job);

	if (r < 0)
		return fail_errno(err, -r, "cannot hand the command to the sandbox");
	r = expect(sandbox, CONTROL_LISTENER, fds, err);
	if (r == 0)
		sandbox->listener = fds[0];
	return r;
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	input_close(sandbox->input);
	stop(sandbox);
	free(sandbox->setup.helpers);
	free(sandbox->setup.input);
	free(sandbox);
}
