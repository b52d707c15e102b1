/* The kernel's types and constants, as far as the BPF program needs them. libbpf finds each field
 * in the running kernel by name, so order and omissions do not matter. */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define ERESTARTSYS 512 /* this and higher codes never reach the caller */
#define MAX_NAMESPACE_LEVEL 33
#define NAME_MAX 255
#define AF_UNIX 1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct super_block {
	unsigned long s_magic;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root, pwd;
};

struct ns_common {
	unsigned inum;
};

struct mnt_namespace {
	struct ns_common ns;
};

struct pid_namespace {
	struct ns_common ns;
};

struct user_namespace {
	struct user_namespace *parent;
	struct ns_common ns;
};

struct nsproxy {
	struct mnt_namespace *mnt_ns;
};

struct cred {
	struct user_namespace *user_ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct signal_struct {
	struct {
		int counter;
	} live;
};

struct mm_struct {
	unsigned long arg_start, arg_end, env_start, env_end;
};

struct thread_info {
	unsigned long flags;
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	int pid, tgid;
	__u64 start_time;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	const struct cred *cred;
	struct mm_struct *mm;
	struct fs_struct *fs;
	struct files_struct *files;
	struct nsproxy *nsproxy;
	struct signal_struct *signal;
};

struct linux_binprm {
	struct file *file;
	const char *filename, *interp;
};

struct pt_regs {
#if defined(TARGET_x86_64)
	unsigned long orig_ax, bx, cx, dx, si, di, bp, r8, r9, r10;
#elif defined(TARGET_aarch64)
	__u64 regs[31], orig_x0;
	__s32 syscallno;
#endif
};

#pragma clang attribute pop

#if defined(TARGET_x86_64)

static __always_inline bool call_is_32bit(const struct task_struct *task)
{
	return task->thread_info.status & 0x2; /* TS_COMPAT */
}

static __always_inline __u32 call_number(const struct pt_regs *regs)
{
	return regs->orig_ax;
}

static __always_inline void call_arguments(const struct pt_regs *regs, bool is_32bit, __u64 *out)
{
	if (is_32bit) {
		out[0] = (__u32)regs->bx;
		out[1] = (__u32)regs->cx;
		out[2] = (__u32)regs->dx;
		out[3] = (__u32)regs->si;
		out[4] = (__u32)regs->di;
		out[5] = (__u32)regs->bp;
	} else {
		out[0] = regs->di;
		out[1] = regs->si;
		out[2] = regs->dx;
		out[3] = regs->r10;
		out[4] = regs->r8;
		out[5] = regs->r9;
	}
}

#elif defined(TARGET_aarch64)

static __always_inline bool call_is_32bit(const struct task_struct *task)
{
	return task->thread_info.flags & (1 << 22); /* TIF_32BIT */
}

static __always_inline __u32 call_number(const struct pt_regs *regs)
{
	return regs->syscallno;
}

static __always_inline void call_arguments(const struct pt_regs *regs, bool is_32bit, __u64 *out)
{
	__u64 mask = is_32bit ? 0xffffffff : ~0ULL;

	out[0] = regs->orig_x0 & mask; /* regs[0] holds the result by now */
	out[1] = regs->regs[1] & mask;
	out[2] = regs->regs[2] & mask;
	out[3] = regs->regs[3] & mask;
	out[4] = regs->regs[4] & mask;
	out[5] = regs->regs[5] & mask;
}

#endif
