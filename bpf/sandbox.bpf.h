/* Decides whether the current task is one of the sandbox's. Nothing is reported of any other. */
#pragma once

#include "bpf/draft.bpf.h"

static __always_inline struct upid *upid_at(struct task_struct *task, __u32 level)
{
	/* Read as a plain number: the verifier allows no variable index into a typed pointer. */
	void *pid = BPF_CORE_READ(task, thread_pid);

	return pid + bpf_core_field_offset(struct pid, numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

static __always_inline bool is_sandbox(struct upid *upid)
{
	return BPF_CORE_READ(upid, ns, ns.inum) == state.pid_namespace;
}

/* The id in the namespace above the sandbox's. */
static __always_inline int outer_id(struct upid *inner)
{
	struct upid *outer = (void *)inner - bpf_core_type_size(struct upid);

	return BPF_CORE_READ(outer, nr);
}

VERIFIED_ONCE int try_level(__u32 level)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (level <= BPF_CORE_READ(task, thread_pid, level) && is_sandbox(upid_at(task, level)))
		state.level = level;
	return 0;
}

/* User space cannot tell how deep its own PID namespace is, so the sandbox's first event does. */
static __always_inline void find_level(void)
{
	UNROLLED for (__u32 level = 1; level < MAX_NAMESPACE_LEVEL; level++) try_level(level);
}

/* Leaves out a process that joined the PID namespace but kept its own privileges: the caller could
 * not trace that one by any other means. */
VERIFIED_ONCE int belongs_to_caller(void)
{
	struct user_namespace *namespace = bpf_get_current_task_btf()->cred->user_ns;

	UNROLLED for (int i = 0; i <= MAX_NAMESPACE_LEVEL; i++)
	{
		if (namespace->ns.inum == state.user_namespace)
			return true;
		namespace = namespace->parent; /* past the top, every read gives 0 */
	}
	return false;
}

/* The id of the current process, or 0 if it is not one of the sandbox's. */
static __always_inline int watched_process(enum pace pace)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 deepest =
		pace == HOT ? task->thread_pid->level : BPF_CORE_READ(task, thread_pid, level);

	if (deepest == 0)
		return 0;

	struct task_struct *leader =
		pace == HOT ? task->group_leader : BPF_CORE_READ(task, group_leader);

	if (!state.level)
		find_level();

	__u32 level = state.level;

	if (!level || deepest < level)
		return 0;

	struct upid *upid = upid_at(leader, level);

	return is_sandbox(upid) && belongs_to_caller() ? outer_id(upid) : 0;
}

/* No thread can leave its PID namespace or climb out of its user namespace, so a yes holds for its
 * life. Ids are used again, but not with the same nanosecond of birth. */
VERIFIED_ONCE int watched_caller(struct draft *draft)
{
	__u64 ids = bpf_get_current_pid_tgid(), start_time = bpf_get_current_task_btf()->start_time;

	if (!draft)
		return 0;
	if (draft->caller.ids == ids && draft->caller.start_time == start_time)
		return draft->caller.process;

	int process = watched_process(HOT);

	if (process)
		draft->caller = (struct recent_caller){ ids, start_time, process };
	return process;
}
