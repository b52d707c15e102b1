/* Foresees whether limen-trace would get its capabilities, by the kernel's rules for exec. */
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/text.h"
#include "supervisor/sense/tracer.h"

#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU /* its inode number, fixed in the kernel */

static bool in_initial_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) < 0 || status.st_ino == INITIAL_USER_NAMESPACE;
}

static bool file_grants(const char *path, cap_value_t capability)
{
	cap_flag_value_t permitted = CAP_CLEAR, effective = CAP_CLEAR;
	cap_t set = cap_get_file(path);

	if (!set)
		return false;
	cap_get_flag(set, capability, CAP_PERMITTED, &permitted);
	cap_get_flag(set, capability, CAP_EFFECTIVE, &effective);
	cap_free(set);
	return permitted == CAP_SET && effective == CAP_SET;
}

static int check_file_capabilities(const char *helper, struct error *err)
{
	struct statvfs filesystem;

	if (statvfs(helper, &filesystem) == 0 && (filesystem.f_flag & ST_NOSUID))
		return fail(err, EPERM,
			    "%s cannot hold capabilities on a file system mounted nosuid; "
			    "install limen elsewhere",
			    helper);
	if (!file_grants(helper, CAP_BPF) || !file_grants(helper, CAP_PERFMON)) {
		AUTO_FREE char *word = text_shell_word(helper);

		return fail(err, EPERM,
			    "eBPF is not turned on; run: sudo setcap cap_bpf,cap_perfmon=ep %s",
			    word);
	}
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
		return fail(err, EPERM,
			    "limen-trace cannot gain its capabilities under no_new_privs; "
			    "start limen outside the service or sandbox that sets it");
	return 0;
}

int tracer_check(const char *helper, struct error *err)
{
	int denied = access(helper, X_OK) < 0 ? errno : 0;

	if (denied == ENOENT)
		return fail(
			err, ENOENT,
			"%s is missing; for eBPF, build limen with clang and libbpf-dev installed",
			helper);
	if (denied)
		return fail_errno(err, denied, "cannot run %s, which may be reserved for a group",
				  helper);
	if (!in_initial_user_namespace())
		return fail(err, EPERM,
			    "eBPF does not work inside a user namespace; run limen on the host");
	if (cap_get_bound(CAP_BPF) <= 0 || cap_get_bound(CAP_PERFMON) <= 0)
		return fail(err, EPERM,
			    "eBPF needs CAP_BPF and CAP_PERFMON, which this container or service "
			    "withholds; add them to it");
	if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		return fail_errno(err, errno,
				  "eBPF needs a kernel with CONFIG_DEBUG_INFO_BTF: cannot read "
				  "/sys/kernel/btf/vmlinux");
	return geteuid() == 0 ? 0 : check_file_capabilities(helper, err);
}
