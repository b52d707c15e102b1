#include "supervisor/sandbox/filter.h"

#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/protocol/lane.h"
#include "supervisor/call/syscalls.h"
#include "supervisor/sandbox/visit.h"

#ifdef __x86_64__
#define ARCH_32BIT SCMP_ARCH_X86
#define NUMBER_SOCKET_32BIT 359
#else
#define ARCH_32BIT SCMP_ARCH_ARM
#define NUMBER_SOCKET_32BIT 281
#endif

/* Kernel surface that no tool needs, or that reaches past the namespaces. */
static const int refused_calls[] = {
	SCMP_SYS(add_key),
	SCMP_SYS(keyctl),
	SCMP_SYS(request_key),
	SCMP_SYS(bpf),
	SCMP_SYS(userfaultfd),
	SCMP_SYS(open_by_handle_at),
	SCMP_SYS(init_module),
	SCMP_SYS(finit_module),
	SCMP_SYS(delete_module),
	SCMP_SYS(kexec_load),
	SCMP_SYS(kexec_file_load),
	SCMP_SYS(syslog),
	SCMP_SYS(acct),
	SCMP_SYS(swapon),
	SCMP_SYS(swapoff),
	SCMP_SYS(quotactl),
	SCMP_SYS(iopl),
	SCMP_SYS(ioperm),
	SCMP_SYS(perf_event_open),
	SCMP_SYS(uselib),
};

/* io_uring opens and connects without system calls. Its users expect ENOSYS and fall back. */
static const int absent_calls[] = {
	SCMP_SYS(io_uring_setup),
	SCMP_SYS(io_uring_enter),
	SCMP_SYS(io_uring_register),
};

/* Both type into a terminal. */
static const unsigned refused_ioctls[] = { TIOCSTI, TIOCLINUX };

/* The calls that the shim makes with a mark. Any program can, so none of them may be a gate's. */
static const char *const lane_calls[] = {
	"openat", "newfstatat", "statx", "faccessat", "faccessat2", "readlinkat",
};

static struct scmp_arg_cmp low_bits_are(int argument, uint32_t mask, uint32_t value)
{
	return SCMP_CMP((unsigned)argument, SCMP_CMP_MASKED_EQ, mask, value);
}

static int add_refusals(scmp_filter_ctx filter)
{
	int r = 0;

	ARRAY_EACH(call, refused_calls)
		r = r ?: seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), *call, 0);
	ARRAY_EACH(call, absent_calls)
		r = r ?: seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), *call, 0);
	/* The kernel ignores the upper half of the request, so the comparison must too. */
	ARRAY_EACH(request, refused_ioctls)
		if (r == 0)
			r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
					     low_bits_are(1, UINT32_MAX, *request));
	return r;
}

bool filter_traps_for_audit(const struct syscall_row *row, enum sensor sensor)
{
	if (row->kind == KIND_CONNECT || row->kind == KIND_SENDTO || row->kind == KIND_SENDMSG)
		return true;
	return sensor == SENSOR_SHIM || sensor == SENSOR_SECCOMP;
}

bool filter_honours_mark(const struct syscall_row *row, enum sensor sensor)
{
	return sensor != SENSOR_SECCOMP &&
	       name_index(lane_calls, ARRAY_SIZE(lane_calls), row->name) >= 0;
}

static int add_trap(scmp_filter_ctx filter, const struct syscall_row *row, int number,
		    enum sensor sensor)
{
	struct scmp_arg_cmp tests[2];
	unsigned count = 0;

	if (filter_honours_mark(row, sensor))
		tests[count++] = SCMP_A5(SCMP_CMP_NE, LANE_MARK, 0);
	if (row->kind == KIND_SENDTO || (row->kind == KIND_MODIFY && row->path != NO))
		tests[count++] = SCMP_CMP((unsigned)row->path, SCMP_CMP_NE, 0, 0);
	if (row->kind == KIND_STAT && row->flags != NO) {
		/* glibc's fstat is a descriptor with AT_EMPTY_PATH: frequent, and it names nothing.
		 */
		tests[count++] = low_bits_are(row->flags, AT_EMPTY_PATH, 0);

		int r = seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, number, count, tests);

		if (r < 0)
			return r;
		tests[count - 1] = low_bits_are(row->dir, UINT32_MAX, (uint32_t)AT_FDCWD);
	}
	return seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, number, count, tests);
}

/* openat2 keeps its flags where no filter can see them. */
static int add_changing_opens(scmp_filter_ctx filter, const struct syscall_row *row, int number)
{
	int r = 0;

	for (unsigned flag = 1; flag <= OPEN_CHANGES; flag <<= 1)
		if (r == 0 && (flag & OPEN_CHANGES))
			r = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, number, 1,
					     low_bits_are(row->flags, flag, flag));
	return r;
}

#define SCRIPT_MODE 0755

bool filter_is_new_script(const struct syscall_row *row, const uint64_t arguments[6])
{
	return row->kind == KIND_OPEN && (arguments[row->flags] & O_CREAT) &&
	       (uint32_t)arguments[row->flags + 1] == SCRIPT_MODE;
}

/* Where the audit traps opens, it has these already, but for those on the lane. */
static int add_new_scripts(scmp_filter_ctx filter, const struct syscall_row *row, int number)
{
	return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, number, 2,
				low_bits_are(row->flags, O_CREAT, O_CREAT),
				low_bits_are(row->flags + 1, UINT32_MAX, SCRIPT_MODE));
}

static bool is_extra(const struct syscall_row *row, unsigned extras)
{
	if ((extras & TRAP_CHANGES) && row->kind != KIND_OPEN && kind_may_change_files(row->kind))
		return true;
	if (row->kind == KIND_OPEN || row->kind == KIND_OPEN_HOW || row->kind == KIND_EXEC)
		return extras & TRAP_RANDOMNESS;
	return row->kind == KIND_RENAME && (extras & TRAP_RENAMES);
}

static int add_traps(scmp_filter_ctx filter, enum sensor sensor, unsigned extras)
{
	int r = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(socketcall), 0);

	if (r == 0 && (extras & TRAP_RANDOMNESS))
		r = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(getrandom), 0);
	for (const struct syscall_row *row = syscall_rows; row->name && r == 0; row++) {
		int number = seccomp_syscall_resolve_name(row->name);

		if (number != __NR_SCMP_ERROR &&
		    (filter_traps_for_audit(row, sensor) || is_extra(row, extras)))
			r = add_trap(filter, row, number, sensor);
		if (r == 0 && number != __NR_SCMP_ERROR && row->kind == KIND_OPEN &&
		    (extras & TRAP_CHANGES))
			r = add_changing_opens(filter, row, number);
		else if (r == 0 && number != __NR_SCMP_ERROR && row->kind == KIND_OPEN &&
			 (extras & TRAP_NEW_SCRIPTS) && !filter_traps_for_audit(row, sensor))
			r = add_new_scripts(filter, row, number);
	}
	for (const struct context_row *row = context_rows; row->name && r == 0; row++) {
		if (sensor == SENSOR_OFF || (row->change == CHANGE_CWD && sensor != SENSOR_SHIM))
			continue;
		r = seccomp_rule_add(filter, SCMP_ACT_NOTIFY,
				     seccomp_syscall_resolve_name(row->name), 0);
	}
	return r;
}

static int add_compat_architecture(scmp_filter_ctx filter)
{
	return seccomp_arch_add(filter, ARCH_32BIT)
		       ?: seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS));
}

/* libseccomp cannot place a call that is newer than itself. This one has the same number on every
 * architecture, so three instructions in front of its program do. */
static int write_prologue(int fd, bool trap_files)
{
	static const struct sock_filter prologue[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NUMBER_FCHMODAT2, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};

	return trap_files ? file_write_fd(fd, prologue, sizeof(prologue)) : 0;
}

/* Gives socket() this action unless its family is a confined one. With libseccomp, a rule on the
 * family would apply to every socket that 32-bit x86 makes through socketcall. */
static int write_family_test(int fd, uint32_t architecture, uint32_t number, uint32_t action)
{
	static const uint32_t confined[] = { CONFINED_FAMILIES };
	enum {
		HEAD = 5,
		COUNT = ARRAY_SIZE(confined)
	};
	struct sock_filter code[HEAD + COUNT + 1] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, COUNT + 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, COUNT + 2),
		/* The low half, which is all that the kernel looks at. */
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		[HEAD + COUNT] = BPF_STMT(BPF_RET | BPF_K, action),
	};

	for (int i = 0; i < COUNT; i++)
		code[HEAD + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
							      confined[i], COUNT - i, 0);
	return file_write_fd(fd, code, sizeof(code));
}

static int write_family_tests(int fd, uint32_t action)
{
	return write_family_test(fd, seccomp_arch_native(), SYS_socket, action)
		       ?: write_family_test(fd, ARCH_32BIT, NUMBER_SOCKET_32BIT, action);
}

static int export_program(scmp_filter_ctx filter, uint32_t other_families, bool trap_files,
			  struct sock_fprog *ret)
{
	AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
	char *code = NULL;
	size_t size = 0;

	if (fd < 0)
		return -errno;

	int r = write_prologue(fd, trap_files) ?: write_family_tests(fd, other_families);

	r = r ?: seccomp_export_bpf(filter, fd);
	if (r == 0 && lseek(fd, 0, SEEK_SET) < 0)
		r = -errno;
	r = r ?: file_read_fd(fd, BPF_MAXINSNS * sizeof(struct sock_filter), &code, &size);
	if (r == 0)
		*ret = (struct sock_fprog){ .len = (unsigned short)(size / sizeof(*ret->filter)),
					    .filter = (struct sock_filter *)code };
	return r;
}

int filter_build(enum sensor sensor, bool listener, unsigned extras, struct sock_fprog *ret,
		 struct error *err)
{
	/* Level 6 has notifications. Saying so saves libseccomp's probing of the kernel. */
	seccomp_api_set(6);

	scmp_filter_ctx filter = must_alloc(seccomp_init(SCMP_ACT_ALLOW));
	bool trap_files = listener && (sensor == SENSOR_SHIM || sensor == SENSOR_SECCOMP ||
				       (extras & TRAP_CHANGES));
	uint32_t other_families = listener		  ? SCMP_ACT_NOTIFY
				  : extras & HOST_NETWORK ? SCMP_ACT_ALLOW
							  : SCMP_ACT_ERRNO(EAFNOSUPPORT);
	int r = add_compat_architecture(filter) ?: add_refusals(filter);

	/* As a tree it loads faster, because the kernel tries it on every call number first. */
	r = r ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	if (r == 0 && listener)
		r = add_traps(filter, sensor, extras);
	r = r ?: export_program(filter, other_families, trap_files, ret);
	seccomp_release(filter);
	return r < 0 ? fail_errno(err, -r, "cannot build the seccomp filter") : 0;
}

static int is_listener_refused(UNUSED void *argument)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	AUTO_CLOSE int listener = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
					  ?: (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
							  SECCOMP_FILTER_FLAG_NEW_LISTENER,
							  &(struct sock_fprog){ 1, &allow });

	return listener < 0;
}

/* If we cannot tell, ask for a listener: the launch then fails aloud rather than go blind. */
bool filter_can_listen(void)
{
	return prctl(PR_GET_SECCOMP) == 0 || visit(-1, -1, is_listener_refused, NULL) <= 0;
}
