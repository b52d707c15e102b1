#include "supervisor/call/syscalls.h"

#include <seccomp.h>
#include <string.h>

#include "common/base/cleanup.h"

#define ROW(name, ...) { #name, __VA_ARGS__ },

const struct syscall_row syscall_rows[] = { WATCHED_CALLS(ROW){ 0 } };

const struct context_row context_rows[] = {
	{ "fchdir", CHANGE_CWD },	    { "mount", CHANGE_MOUNTS },
	{ "umount2", CHANGE_MOUNTS },	    { "move_mount", CHANGE_MOUNTS },
	{ "mount_setattr", CHANGE_MOUNTS }, { "pivot_root", CHANGE_MOUNTS },
	{ "chroot", CHANGE_ROOT },	    { 0 },
};

struct syscall_meaning syscall_by_name(const char *name)
{
	for (const struct syscall_row *row = syscall_rows; name && row->name; row++)
		if (strcmp(row->name, name) == 0)
			return (struct syscall_meaning){ .call = row };
	for (const struct context_row *row = context_rows; name && row->name; row++)
		if (strcmp(row->name, name) == 0)
			return (struct syscall_meaning){ .context = row };
	return (struct syscall_meaning){ .makes_socket = name && strcmp(name, "socket") == 0 };
}

struct syscall_meaning syscall_by_number(uint32_t architecture, int number)
{
	if (number == NUMBER_FCHMODAT2)
		return syscall_by_name("fchmodat2");

	AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(architecture, number);

	return syscall_by_name(name);
}
