/* limen-trace: the only part of limen that holds privilege. Any user may start it, so it trusts
 * nothing that it inherits, and takes one input: a descriptor. See docs/ebpf.md. */
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "bpf/relay.h"
#include "common/protocol/descriptors.h"
#include "common/protocol/tracer.h"

#define SUPERVISOR STDIN_FILENO

static bool started_by_supervisor(void)
{
	int domain = 0;
	socklen_t size = sizeof(domain);

	return getsockopt(SUPERVISOR, SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 &&
	       domain == AF_UNIX;
}

/* Not dumpable, or the caller could take the BPF descriptors once the capabilities are gone. */
static int isolate(struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    clearenv() != 0 || chdir("/") < 0 ||
	    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) < 0)
		return fail_errno(err, errno, "cannot isolate limen-trace");
	return 0;
}

static int receive_namespace(struct error *err)
{
	char version;
	int fd, r = descriptors_receive(SUPERVISOR, &version, 1, &fd, 1);

	if (r < 0 && r != -EMFILE && r != -EPIPE)
		return fail_errno(err, -r, "cannot receive the PID namespace");
	if (r < 0 || fd < 0)
		return fail(err, EPROTO, "limen-trace takes exactly one descriptor");
	if (version != MESSAGE_VERSION)
		return fail(err, EPROTO,
			    "limen and limen-trace are of different releases; install both again");
	return fd;
}

static int drop_capabilities(struct error *err)
{
	cap_t none = cap_init();
	int code = none && cap_set_proc(none) == 0 ? 0 : errno;

	cap_free(none);
	return code ? fail_errno(err, code, "cannot drop limen-trace's capabilities") : 0;
}

/* Loads first, as that is the slow step and the sandbox is still being built. */
static int start(struct program *program, struct error *err)
{
	struct target target;
	int result = isolate(err) ?: program_load(program, err);

	if (result < 0)
		return result;

	/* Never closed: while the program is attached, no other namespace may get its number. */
	int namespace = receive_namespace(err);

	if (namespace < 0)
		return namespace;
	result = target_check(namespace, &target, err) ?: program_attach(program, &target, err);
	return result ?: drop_capabilities(err);
}

static void send_failure(int code, const struct error *err)
{
	size_t length = strlen(err->text) + 1;
	struct message message = {
		.size = sizeof(message) + length,
		.type = MESSAGE_FAILED,
		.error = code,
		.lengths[PIECE_NAME] = length,
	};

	send(SUPERVISOR, &message, sizeof(message), MSG_NOSIGNAL);
	send(SUPERVISOR, err->text, length, MSG_NOSIGNAL);
}

int main(void)
{
	struct program program = { 0 };
	struct error err = { 0 };
	struct queue queue;

	if (!started_by_supervisor()) {
		fputs("limen-trace: limen starts this program itself; try 'limen --trace ebpf'\n",
		      stderr);
		return 2;
	}

	int result = queue_map(&queue, &err) ?: start(&program, &err);

	if (result == 0)
		relay_run(&program, &queue, SUPERVISOR);
	program_detach(&program);
	if (result < 0)
		send_failure(-result, &err);
	return result < 0;
}
