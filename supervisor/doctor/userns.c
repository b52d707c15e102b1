#include "supervisor/doctor/userns.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"

#define PROFILE "/etc/apparmor.d/limen"
#define BWRAP_PROFILE "/etc/apparmor.d/bwrap-userns-restrict"
#define DISABLED_PROFILES "/etc/apparmor.d/disable"

static bool sysctl_is(const char *name, const char *value)
{
	AUTO_FREE char *path = path_join("/proc/sys", name);
	AUTO_FREE char *text = NULL;

	return file_read_at(AT_FDCWD, path, 64, &text, NULL) == 0 && strcmp(text, value) == 0;
}

/* A profile names its program by a glob. */
static char *apparmor_literal(const char *path)
{
	char *literal = xcalloc(strlen(path) + 1, 2), *end = literal;

	for (; *path; path++) {
		if (strchr("\\\"*?[]{}", *path))
			*end++ = '\\';
		*end++ = *path;
	}
	return literal;
}

/* The profile is limen's rather than bwrap's, which inherits it unless it has one of its own: that
 * leaves the restriction in place for bwrap's other callers. */
static int explain_apparmor(struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *literal = apparmor_literal(self ?: "/usr/libexec/limen/limen");
	AUTO_FREE char *profile = xasprintf(
		"abi <abi/4.0>, profile limen \"%s\" flags=(unconfined) { userns, }", literal);
	AUTO_FREE char *word = text_shell_word(profile);

	error_add(err, 0, "AppArmor restricts user namespaces here, as Ubuntu does since 23.10");
	error_add(err, 0, "to allow them for limen and what it starts, and nothing else, run:");
	error_add(err, 0, "  echo %s | sudo tee " PROFILE, word);
	return fail(err, EPERM, "  sudo apparmor_parser --replace " PROFILE);
}

int userns_explain_nesting(struct error *err)
{
	if (access(BWRAP_PROFILE, F_OK) < 0 ||
	    access(DISABLED_PROFILES "/bwrap-userns-restrict", F_OK) == 0)
		return fail(err, EPERM, "turn off the agent's own sandbox; limen's still holds");
	error_add(err, 0,
		  "AppArmor's profile for bwrap, on since Ubuntu 25.04, denies capabilities to "
		  "all that bwrap starts");
	error_add(err, 0, "the narrowest fix is to turn off the agent's own sandbox");
	error_add(err, 0, "or unload that profile, which other users of bwrap may need:");
	error_add(err, 0, "  sudo ln -s " BWRAP_PROFILE " " DISABLED_PROFILES "/");
	error_add(err, 0, "  sudo apparmor_parser --remove " BWRAP_PROFILE);
	return fail(err, EPERM, "and then run 'limen doctor' for a profile for limen alone");
}

int userns_explain(struct error *err)
{
	bool ordinary = geteuid() != 0;

	if (access("/proc/self/ns/user", F_OK) < 0)
		return fail(
			err, EPERM,
			"this kernel has no user namespaces; use one built with CONFIG_USER_NS");
	if (sysctl_is("user/max_user_namespaces", "0\n"))
		return fail(err, EPERM,
			    "user namespaces are turned off; run: sudo sysctl "
			    "user.max_user_namespaces=16384");
	if (ordinary && sysctl_is("kernel/unprivileged_userns_clone", "0\n"))
		return fail(err, EPERM,
			    "user namespaces are reserved for root; run: sudo sysctl "
			    "kernel.unprivileged_userns_clone=1");
	if (ordinary && sysctl_is("kernel/apparmor_restrict_unprivileged_userns", "1\n"))
		return explain_apparmor(err);
	if (prctl(PR_GET_SECCOMP) > 0)
		error_add(err, 0,
			  "a seccomp filter is in force, and may be what refuses namespaces");
	error_add(err, 0,
		  "in Docker, start the container with: --security-opt seccomp=unconfined "
		  "--security-opt apparmor=unconfined");
	return fail(err, EPERM,
		    "in a chroot, or a sandbox that forbids nesting, start limen outside it");
}
