/* Reports one sandbox's path and socket calls, after they ran, and its forks, execs and exits.
 * Arguments are read when the call returns, so a program that rewrites them from another thread can
 * mislead the report. Opened and executed files come from the kernel's own structures. */
#include "bpf/paths.bpf.h"
#include "bpf/sandbox.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* A program never interrupts itself on a CPU, but on a preemptible kernel another one may. */
enum {
	DRAFT_CALL,
	DRAFT_EXEC,
	DRAFT_COUNT
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DRAFT_COUNT);
	__type(key, __u32);
	__type(value, struct draft);
} drafts SEC(".maps");

static __always_inline int lose(void)
{
	__sync_fetch_and_add(&state.lost, 1);
	return 0;
}

VERIFIED_ONCE int note_task(struct draft *draft)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!draft)
		return 0;

	struct fs_struct *places = task->fs;

	SET_PLACE(&draft->task_root, places->root);
	SET_PLACE(&draft->task_cwd, places->pwd);
	draft->message.mount_namespace = task->nsproxy->mnt_ns->ns.inum;
	return 0;
}

static __always_inline struct draft *draft_at(__u32 slot)
{
	return bpf_map_lookup_elem(&drafts, &slot);
}

static __always_inline void draft_begin(struct draft *draft, int process)
{
	draft->used = 0;
	draft->base.dentry = 0;
	draft->message = (struct message){ .process = process, .time_ns = bpf_ktime_get_ns() };
	note_task(draft);
}

static __always_inline int send(struct message *message, __u64 size)
{
	message->size = size;
	return bpf_ringbuf_output(&ring, message, size, 0) ? lose() : 0;
}

static __always_inline int draft_send(struct draft *draft)
{
	return send(&draft->message,
		    sizeof(draft->message) + at_most(draft->used, sizeof(draft->bytes)));
}

static __always_inline const struct row *row_at(enum abi abi, __u64 number)
{
	return &state.rows[abi][at_most(number, CALL_NUMBERS)];
}

static __always_inline __u64 argument(const struct draft *draft, int position)
{
	return draft->arguments[position & 7];
}

/* Whether an empty name stands for the descriptor, in a call that matters. */
static __always_inline bool acts_on_descriptor(const struct draft *draft, bool second)
{
	return draft->row.use != ROW_IF_NAMED && !second && draft->message.kind != KIND_OPEN &&
	       (draft->message.flags & AT_EMPTY_PATH);
}

/* Returns whether the call is still worth reporting. */
VERIFIED_ONCE int add_path_argument(struct draft *draft, bool second)
{
	if (!draft)
		return false;

	int dir = second ? draft->row.dir2 : draft->row.dir;
	int path = second ? draft->row.path2 : draft->row.path;
	char *name = draft_end(draft);
	long length = 1;

	name[0] = '\0';
	if (path != NO) {
		if (!argument(draft, path))
			return false;
		length = bpf_probe_read_user_str(name, MESSAGE_PATH_MAX + 1,
						 (void *)argument(draft, path));
		if (length < 0)
			return lose();
		if (length > MESSAGE_PATH_MAX) /* the kernel did not look it up either */
			return false;
		if (length <= 1 && !acts_on_descriptor(draft, second))
			return false;
		length = length ?: 1; /* older kernels give an empty string the length 0 */
	}
	if (second && draft->row.kind == KIND_SYMLINK)
		draft_keep(draft, PIECE_NAME2, length);
	else
		add_name_and_base(draft, second, length,
				  dir == NO ? AT_FDCWD : (int)argument(draft, dir));
	return true;
}

static __always_inline int report_path_call(struct draft *draft, int result)
{
	struct message *message = &draft->message;
	__u64 flags = draft->row.flags == NO ? 0 : argument(draft, draft->row.flags);

	if (message->kind == KIND_OPEN_HOW) {
		message->kind = KIND_OPEN;
		if (bpf_probe_read_user(&flags, sizeof(flags), (void *)flags))
			return lose();
	} else if (message->kind == KIND_CREAT) {
		message->kind = KIND_OPEN;
		flags = O_CREAT | O_WRONLY | O_TRUNC;
	}
	message->flags = flags;
	if (message->kind == KIND_RENAME)
		__sync_fetch_and_add(&state.renames, 1);

	if (!add_path_argument(draft, false))
		return 0;
	if (draft->row.path2 != NO && !add_path_argument(draft, true))
		return 0;
	if (result >= 0 && message->kind == KIND_OPEN && !(message->flags & __O_TMPFILE))
		add_descriptor(draft, PIECE_OPENED, result);
	else if (result >= 0 && message->kind == KIND_CHDIR)
		add_descriptor(draft, PIECE_OPENED, AT_FDCWD);
	return draft_send(draft);
}

static __always_inline int report_address(struct draft *draft, __u64 address, __u64 length)
{
	if (!address || length < sizeof(__u16))
		return 0;
	length = at_most(length, MESSAGE_ADDRESS_MAX);
	if (bpf_probe_read_user(draft->bytes, length, (void *)address))
		return lose();
	draft->used = 0;
	draft->base.dentry = 0;
	draft->message.lengths[PIECE_BASE] = 0;
	draft->message.socket = argument(draft, draft->row.dir);
	draft_keep(draft, PIECE_NAME, length);
	draft->at = draft->task_cwd;
	if (*(__u16 *)draft->bytes == AF_UNIX)
		add_trail(draft, PIECE_BASE);
	return draft_send(draft);
}

/* Reports one struct msghdr and steps to the next struct mmsghdr. Returns whether it is done. */
VERIFIED_ONCE int report_send(struct draft *draft)
{
	if (!draft || draft->sends_left == 0)
		return true;

	__u64 *header = &draft->arguments[draft->row.path & 7];
	__u32 words[3];

	if (bpf_probe_read_user(words, sizeof(words), (void *)*header)) {
		lose();
		return true;
	}
	report_address(draft, draft->is_32bit ? words[0] : words[0] | (__u64)words[1] << 32,
		       draft->is_32bit ? words[1] : words[2]);
	*header += draft->is_32bit ? 32 : 64;
	draft->sends_left--;
	return false;
}

DEFINE_REPEAT(report_sends, report_send)

static __always_inline int report_socket_call(struct draft *draft, long result)
{
	if (draft->row.kind != KIND_SENDMSG)
		return report_address(draft, argument(draft, draft->row.path),
				      (__u32)argument(draft, draft->row.flags));

	/* sendmmsg returns how many it sent, or the error of the first. */
	draft->sends_left = draft->row.flags != NO && result >= 0 ? result : 1;
	if (!report_sends(draft))
		__sync_fetch_and_add(&state.lost, draft->sends_left);
	return 0;
}

/* Replaces socketcall's row and arguments with those of the call that it stands for. */
VERIFIED_ONCE int unpack_socketcall(struct draft *draft)
{
	__u32 words[6] = { 0 };

	if (!draft)
		return false;
	draft->row = *row_at(ABI_SOCKETCALL, draft->arguments[0]);
	if (draft->row.use == ROW_UNWATCHED)
		return false;

	__u64 size = at_most(draft->row.socketcall_arguments * sizeof(words[0]), sizeof(words));

	if (bpf_probe_read_user(words, size, (void *)draft->arguments[1]))
		return lose();
	UNROLLED for (int i = 0; i < 6; i++) draft->arguments[i] = words[i];
	return true;
}

/* The hooks are raw tracepoints, whose arguments have no types. For typed ones libbpf would read
 * the kernel's BTF a second time.
 *
 * Every system call on the machine comes through this one, so the cheapest tests are first. */
SEC("raw_tp/sys_exit")
int limen_call(const __u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	bool is_32bit = call_is_32bit(task);
	const struct row *row = row_at(is_32bit ? ABI_32BIT : ABI_NATIVE, call_number(regs));

	if (row->use == ROW_UNWATCHED)
		return 0;

	struct draft *draft = draft_at(DRAFT_CALL);

	if (!draft)
		return lose();

	int result = context[1]; /* no watched call returns more than an int */
	int process = watched_caller(draft);

	if (!process || result == -EFAULT || result == -EBADF || result <= -ERESTARTSYS)
		return 0;
	if (row->kind == KIND_EXEC && result >= 0) /* its arguments are gone: see limen_exec() */
		return 0;
	draft_begin(draft, process);
	draft->row = *row;
	draft->is_32bit = is_32bit;
	call_arguments(regs, is_32bit, draft->arguments);
	if (draft->row.use == ROW_SOCKETCALL && !unpack_socketcall(draft))
		return 0;
	draft->message.type = MESSAGE_CALL;
	draft->message.kind = draft->row.kind;
	draft->message.error = result < 0 ? -result : 0;
	if (draft->row.kind >= KIND_CONNECT)
		report_socket_call(draft, result);
	else
		report_path_call(draft, result);
	return 0;
}

static __always_inline void add_arguments(struct draft *draft, struct mm_struct *memory)
{
	__u64 start = BPF_CORE_READ(memory, arg_start);
	__u64 size = at_most(BPF_CORE_READ(memory, arg_end) - start, MESSAGE_ARGUMENTS_MAX);

	if (bpf_probe_read_user(draft_end(draft), size, (void *)start))
		lose();
	else
		draft_keep(draft, PIECE_NAME2, size);
}

/* The first 16 bytes tell them from nearly all others, and the supervisor checks the rest. */
static __always_inline bool names_a_script(const char *variable)
{
	const __u64 *words = (const __u64 *)variable;
	const __u64 *package = (const __u64 *)"npm_package_name";
	const __u64 *event = (const __u64 *)"npm_lifecycle_ev";

	return (words[0] == package[0] && words[1] == package[1]) ||
	       (words[0] == event[0] && words[1] == event[1]);
}

/* Looks at one variable, or the next part of a long one. Returns whether it is done. */
VERIFIED_ONCE int add_variable(struct draft *draft)
{
	if (!draft || draft->next_variable >= draft->variables_end ||
	    draft->message.lengths[PIECE_VARIABLES] >= MESSAGE_VARIABLE_MAX)
		return true;

	char *text = draft_end(draft);
	long length = bpf_probe_read_user_str(text, MESSAGE_PATH_MAX, (void *)draft->next_variable);

	if (length < 0)
		return true;
	draft->next_variable += length == MESSAGE_PATH_MAX ? length - 1 : length ?: 1;
	if (length <= MESSAGE_VARIABLE_MAX && length > 16 && names_a_script(text)) {
		draft->message.lengths[PIECE_VARIABLES] += length;
		draft->used += length;
	}
	return false;
}

DEFINE_REPEAT(add_256_variables, add_variable)

/* Yarn 1 sets one for each field of package.json. */
DEFINE_16_TIMES(add_variables, add_256_variables)

SEC("raw_tp/sched_process_exec")
int limen_exec(const __u64 *context)
{
	struct linux_binprm *program = (void *)context[2];
	int process = watched_process(COLD);

	if (!process)
		return 0;

	struct draft *draft = draft_at(DRAFT_EXEC);

	if (!draft)
		return lose();
	draft_begin(draft, process);

	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct *memory = BPF_CORE_READ(task, mm);
	const char *name = BPF_CORE_READ(program, filename);
	long length = bpf_probe_read_kernel_str(draft->bytes, MESSAGE_PATH_MAX, name);

	if (length <= 0)
		return lose();
	draft->message.type =
		BPF_CORE_READ(program, interp) == name ? MESSAGE_EXEC : MESSAGE_SCRIPT;
	draft->message.kind = KIND_EXEC;
	add_name_and_base(draft, false, length, AT_FDCWD);
	add_arguments(draft, memory);
	place_at_file(draft, BPF_CORE_READ(program, file));
	add_trail(draft, PIECE_OPENED);
	draft->next_variable = BPF_CORE_READ(memory, env_start);
	draft->variables_end = BPF_CORE_READ(memory, env_end);
	add_variables(draft);
	return draft_send(draft);
}

SEC("raw_tp/sched_process_fork")
int limen_fork(const __u64 *context)
{
	struct task_struct *child = (void *)context[1];
	struct message message = { .type = MESSAGE_FORK };

	if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
		return 0;
	message.process = watched_process(COLD);
	if (!message.process)
		return 0;
	message.child = outer_id(upid_at(child, state.level));
	return send(&message, sizeof(message));
}

SEC("raw_tp/sched_process_exit")
int limen_exit(const __u64 *context __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct message message = { .type = MESSAGE_EXIT };

	if (BPF_CORE_READ(task, signal, live.counter) != 0)
		return 0;
	message.process = watched_process(COLD);
	return message.process ? send(&message, sizeof(message)) : 0;
}
