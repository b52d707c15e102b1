#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/base/file.h"
#include "common/protocol/landlock.h"
#include "supervisor/changes/overlay.h"
#include "supervisor/doctor/check.h"
#include "supervisor/doctor/trial.h"
#include "supervisor/doctor/userns.h"
#include "supervisor/sandbox/filter.h"
#include "supervisor/sandbox/visit.h"

static int check_sandbox(struct error *err)
{
	return trial_run("--trace=off", ":", err);
}

static int check_nesting(struct error *err)
{
	int r = trial_run("--trace=off", "bwrap --unshare-user --ro-bind / / /bin/sh -c :", err);

	return r < 0 ? userns_explain_nesting(err) : 0;
}

static bool is_wsl(void)
{
	AUTO_FREE char *release = NULL;

	return file_read_at(AT_FDCWD, "/proc/sys/kernel/osrelease", 256, &release, NULL) == 0 &&
	       strcasestr(release, "microsoft");
}

static int check_listener(struct error *err)
{
	if (filter_can_listen())
		return 0;
	error_add(err, 0,
		  "the kernel allows one seccomp listener, and a program above limen has it");
	if (!is_wsl())
		return fail(err, EBUSY,
			    "start limen outside the sandbox or container that holds it");
	error_add(err, 0, "WSL2 takes it when its networking is mirrored, and not under NAT");
	return fail(err, EBUSY,
		    "set networkingMode=nat under [wsl2] in %%UserProfile%%\\.wslconfig, then run "
		    "'wsl --shutdown'; if it is NAT already, start limen outside the sandbox or "
		    "container that holds it");
}

static int check_notify(struct error *err)
{
	return check_listener(err) ?: trial_audit("--trace=seccomp", ":", err);
}

static int check_shim(struct error *err)
{
	if (!filter_can_listen())
		return fail(err, EBUSY, "it needs user-notify");
	return trial_audit("--trace=shim",
			   "grep -q limen-shim.so /proc/$$/maps || ! echo \"/bin/sh did not load "
			   "limen-shim.so; it must be dynamically linked, and limen installed on a "
			   "file system without noexec\"",
			   err);
}

static int check_ebpf(struct error *err)
{
	return trial_audit("--trace=ebpf", ":", err);
}

/* The gate connects the caller's own socket, so it has to be able to borrow it. */
static int check_network(struct error *err)
{
	AUTO_CLOSE int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	AUTO_CLOSE int copy = self < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, self, self, 0);

	if (copy < 0)
		return fail_errno(err, errno,
				  "in Docker, add --cap-add SYS_PTRACE; pidfd_getfd failed");
	if (!filter_can_listen())
		return fail(err, EBUSY, "it needs user-notify");
	return trial_run("--network=filter", ":", err);
}

/* Starts limen-proxy, which makes the run's authority. Nothing is dialled. */
static int check_secrets(struct error *err)
{
	if (!filter_can_listen())
		return fail(err, EBUSY, "it needs user-notify");
	return trial_run("--http='GET doctor.invalid/'", ":", err);
}

static int check_undo(struct error *err)
{
	return trial_outside(": >file && \"$0\" -q --trace=off --undo=on -- rm file && "
			     "\"$0\" undo && test -e file",
			     err);
}

/* The run says when it is up, and ends when its input does. */
static int check_live(struct error *err)
{
	return trial_outside(
		"mkfifo ~/up && : >~/file && {"
		"  read -r _ <~/up && \"$0\" grant --ro ~/file >/dev/null &&"
		"  \"$0\" exec -- test -e ~/file >&2 && : >~/done;"
		"} | \"$0\" -q --trace=off --timeout=1m -- /bin/sh -c 'echo; read -r _' >~/up;"
		"test -e ~/done",
		err);
}

static int scope_sockets(UNUSED void *argument)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ?: landlock_scope_sockets();
}

static int check_landlock(struct error *err)
{
	if (!landlock_can_scope())
		return fail(err, ENOTSUP,
			    "it needs Linux 6.12, with landlock among the modules in "
			    "/sys/kernel/security/lsm; or use --network off or filter");
	if (visit(-1, -1, scope_sockets, NULL) < 0)
		return fail(err, EPERM,
			    "the kernel has it but refuses it; use --network off or filter");
	return 0;
}

const struct check sandbox_check = { "a whole sandbox", "starts, and hides a key",
				     "no sandbox can start", check_sandbox };

const struct check optional_checks[] = {
	{ "user-notify", "audits any program, without privilege",
	  "only eBPF can audit, and the host's Unix sockets are not gated", check_notify },
	{ "preload shim", "audits most calls without stopping them",
	  "without eBPF, audited work is slower; no hints", check_shim },
	{ "eBPF", "audits any program at the lowest cost",
	  "auditing is slower, above all for static programs", check_ebpf },
	{ "network filter", "--net allows hosts by name", "--net and --host-port do not work",
	  check_network },
	{ "secrets", "limen-proxy keeps keys outside",
	  "--secret, --keys proxy and --http do not work", check_secrets },
	{ "live control", "grant, attach and exec reach a run",
	  "a run cannot be widened or entered once it has started", check_live },
	{ "undo", "a deleted file comes back", "what a run changes cannot be undone", check_undo },
	{ "Landlock", "cuts off the host's abstract sockets",
	  "with network on, only a best-effort gate guards abstract sockets", check_landlock },
	{ "nested sandboxes", "agents and browsers can use their own",
	  "an agent's or a browser's own sandbox fails inside limen's", check_nesting },
	{ "overlays", "writes are held aside without copying", "holding writes aside needs a copy",
	  overlays_try },
	{ 0 },
};
