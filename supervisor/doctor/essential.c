#include <string.h>
#include <sys/syscall.h>

#include "common/base/alloc.h"
#include "supervisor/doctor/capture.h"
#include "supervisor/doctor/check.h"
#include "supervisor/doctor/userns.h"
#include "supervisor/sandbox/bwrap.h"
#include "supervisor/sandbox/helpers.h"

#define OLDEST_BWRAP "0.6.1"

static int check_files(struct error *err)
{
	AUTO_FREE char *helpers = NULL;

	return helpers_locate(&helpers, err);
}

static int check_kernel(struct error *err)
{
	/* It came in the same release as SECCOMP_IOCTL_NOTIF_ADDFD, and is far easier to try. */
	if (syscall(SYS_close_range, ~0U, ~0U, 0) < 0 && errno == ENOSYS)
		return fail(err, ENOSYS,
			    "this kernel, or the container's seccomp filter, lacks the calls of "
			    "Linux 5.9; upgrade it");
	return 0;
}

static int check_bwrap(struct error *err)
{
	struct capture said;
	char version[32];
	int r = capture_run((const char *[]){ "bwrap", "--version", NULL }, NULL, &said);

	if (r < 0)
		return bwrap_spawn_failed(-r, err);
	if (sscanf(said.text, "bubblewrap %31s", version) != 1) {
		capture_quote(&said, err);
		return fail(err, EPROTO, "bwrap gives no version; install bubblewrap again");
	}
	if (strverscmp(version, OLDEST_BWRAP) < 0)
		return fail(err, ENOTSUP,
			    "bubblewrap %s is too old; install " OLDEST_BWRAP " or later, or build "
			    "limen with 'make PROGRAM_PATH=FOLDER' to use one from elsewhere",
			    version);
	return 0;
}

/* It has to be bwrap that tries: a security module may treat it better or worse than us. */
static int try_bwrap(const char *option, const char *path, struct error *err)
{
	const char *argv[] = { "bwrap",
			       "--unshare-user",
			       "--unshare-pid",
			       "--ro-bind",
			       "/",
			       "/",
			       option,
			       path,
			       "/bin/sh",
			       "-c",
			       ":",
			       NULL };
	struct capture said;
	int r = capture_run(argv, NULL, &said);

	if (r < 0)
		return bwrap_spawn_failed(-r, err);
	return said.status == 0 ? 0 : capture_quote(&said, err);
}

static int check_user_namespaces(struct error *err)
{
	return try_bwrap("--chdir", "/", err) < 0 ? userns_explain(err) : 0;
}

static int check_proc(struct error *err)
{
	if (try_bwrap("--proc", "/proc", err) == 0)
		return 0;
	error_add(err, 0, "the kernel mounts no new /proc while parts of this one are covered");
	error_add(err, 0,
		  "in Docker, start the container with: --security-opt systempaths=unconfined");
	error_add(err, 0, "in Podman, with: --security-opt 'unmask=/proc/*'");
	return fail(err, EPERM, "in a sandbox that root started, start that as an ordinary user");
}

#define NOTHING_RUNS "no sandbox can start"

const struct check essential_checks[] = {
	{ "limen's files", "its helpers lie beside it", NOTHING_RUNS, check_files },
	{ "kernel", "has the calls of Linux 5.9", NOTHING_RUNS, check_kernel },
	{ "bubblewrap", "version " OLDEST_BWRAP " or later", NOTHING_RUNS, check_bwrap },
	{ "user namespaces", "sandboxes need no root", NOTHING_RUNS, check_user_namespaces },
	{ "a fresh /proc", "the host's processes stay hidden", NOTHING_RUNS, check_proc },
	{ 0 },
};

static bool has_line(const char *text, const char *line)
{
	AUTO_FREE char *all = xasprintf("\n%s\n", text);
	AUTO_FREE char *one = xasprintf("\n%s\n", line);

	return strstr(all, one);
}

bool essentials_explain(struct error *err)
{
	for (const struct check *check = essential_checks; check->name; check++) {
		struct error cause = { 0 };

		if (check->run(&cause) == 0)
			continue;
		/* bwrap has probably told the trial what it told the launch. */
		for (char *line, *rest = cause.text; (line = strsep(&rest, "\n"));)
			if (!has_line(err->text, line))
				error_add(err, 0, "%s", line);
		return true;
	}
	return false;
}
