/* Names directories and open files by walking up their dentries; tracepoints may not call d_path.
 * No lock is held. RCU keeps what is read from being freed, and a walk that does not arrive at the
 * task's own root yields nothing. */
#pragma once

#include "bpf/sandbox.bpf.h"

#define PROC_SUPER_MAGIC 0x9fa0

#define WALK_ON 0
#define WALK_FAILED (-1)

static __always_inline bool same_place(const struct place *a, const struct place *b)
{
	return a->dentry == b->dentry && a->mount == b->mount;
}

#define SET_PLACE(place, path)                                                                     \
	((place)->mount = (__u64)(path).mnt, (place)->dentry = (__u64)(path).dentry)

struct pair {
	__u64 first, second;
};

/* Reads two pointers of a kernel struct. Helper calls are most of a walk's cost, so it makes one if
 * the fields are neighbours, as they are unless the kernel's layouts were randomized. */
#define READ_PAIR(address, type, first, second)                                                    \
	read_pair((void *)(address), bpf_core_field_offset(type, first),                           \
		  bpf_core_field_offset(type, second))

static __always_inline struct pair read_pair(const void *address, __u64 first, __u64 second)
{
	__u64 words[3];

	if (second - first == 2 * sizeof(*words)) {
		bpf_probe_read_kernel(words, 3 * sizeof(*words), address + first);
		return (struct pair){ words[0], words[2] };
	}
	if (second - first == sizeof(*words)) {
		bpf_probe_read_kernel(words, 2 * sizeof(*words), address + first);
	} else {
		bpf_probe_read_kernel(&words[0], sizeof(*words), address + first);
		bpf_probe_read_kernel(&words[1], sizeof(*words), address + second);
	}
	return (struct pair){ words[0], words[1] };
}

static __always_inline void place_at_file(struct draft *draft, const struct file *file)
{
	struct pair path = READ_PAIR(file, struct file, f_path.mnt, f_path.dentry);

	draft->at = (struct place){ path.first, path.second };
}

static __always_inline void enter_mount(struct draft *draft)
{
	struct vfsmount *mount = (void *)draft->at.mount;

	draft->mount_root = (__u64)BPF_CORE_READ(mount, mnt_root);
}

static __always_inline int leave_mount(struct draft *draft)
{
	__u64 offset = bpf_core_field_offset(struct mount, mnt);
	__u64 mount = draft->at.mount - offset;
	struct pair parent = READ_PAIR(mount, struct mount, mnt_parent, mnt_mountpoint);

	if (parent.first == mount)
		return WALK_FAILED;
	draft->at = (struct place){ parent.first + offset, parent.second };
	enter_mount(draft);
	return WALK_ON;
}

/* Returns the trail's last byte once it has arrived. */
VERIFIED_ONCE int walk_step(struct draft *draft)
{
	if (!draft)
		return WALK_FAILED;
	if (same_place(&draft->at, &draft->root))
		return TRAIL_FROM_ROOT;
	if (same_place(&draft->at, &draft->base))
		return TRAIL_FROM_BASE;
	if (draft->at.dentry == draft->mount_root)
		return leave_mount(draft);

	struct pair dentry = READ_PAIR(draft->at.dentry, struct dentry, d_parent, d_name.name);

	if (dentry.first == draft->at.dentry) /* its own parent: a pipe, a socket or a memfd */
		return WALK_FAILED;

	/* Up to the NUL, not by d_name.len: during a rename that may belong to another name. */
	long length =
		bpf_probe_read_kernel_str(draft_end(draft), NAME_MAX + 1, (void *)dentry.second);
	if (length <= 1)
		return WALK_FAILED;
	draft->used += length;
	draft->at.dentry = dentry.first;
	return draft->used - draft->trail_start < MESSAGE_PATH_MAX ? WALK_ON : WALK_FAILED;
}

DEFINE_REPEAT(walk, walk_step)

/* A tree search starts call after call from one directory, so its trail is reused until the sandbox
 * renames something. The time limit bounds how stale a move by anyone else can leave it, and is far
 * shorter than the RCU grace period after which a dentry's address may be another's. */
#define RECENT_NS 200000

static __always_inline bool reuse_base(struct draft *draft)
{
	struct recent_base *recent = &draft->recent;

	if (!same_place(&recent->place, &draft->at) || !same_place(&recent->root, &draft->root) ||
	    recent->renames != state.renames ||
	    draft->message.time_ns - recent->time_ns > RECENT_NS)
		return false;
	bpf_probe_read_kernel(draft_end(draft), at_most(recent->length, sizeof(recent->trail)),
			      recent->trail);
	draft_keep(draft, PIECE_BASE, recent->length);
	return true;
}

static __always_inline void remember_base(struct draft *draft, const char *trail, __u64 renames)
{
	struct recent_base *recent = &draft->recent;
	__u32 length = draft->message.lengths[PIECE_BASE];

	if (length > sizeof(recent->trail))
		return;
	recent->place = draft->base;
	recent->root = draft->root;
	recent->time_ns = draft->message.time_ns;
	recent->renames = renames;
	recent->length = length;
	bpf_probe_read_kernel(recent->trail, at_most(length, sizeof(recent->trail)), trail);
}

/* A nested sandbox keeps a descriptor for the /proc that it has left behind. Wherever that is
 * mounted, its files go by their usual names. */
static __always_inline int walk_in_proc(struct draft *draft, struct place start)
{
	struct vfsmount *mount = (void *)start.mount;

	if (BPF_CORE_READ(mount, mnt_sb, s_magic) != PROC_SUPER_MAGIC)
		return WALK_FAILED;
	draft->used = draft->trail_start;
	draft->at = start;
	enter_mount(draft);
	draft->root = (struct place){ start.mount, draft->mount_root };

	int origin = walk(draft);

	if (origin == TRAIL_FROM_ROOT) {
		__builtin_memcpy(draft_end(draft), "proc", sizeof("proc"));
		draft->used += sizeof("proc");
	}
	return origin;
}

/* Adds the path of draft->at, if it has one. */
VERIFIED_ONCE int add_trail(struct draft *draft, __u64 piece)
{
	if (!draft || piece >= PIECE_COUNT)
		return 0;

	struct place start = draft->at;
	const char *trail = draft_end(draft);
	__u64 renames = state.renames;

	draft->root = draft->task_root;
	if (piece == PIECE_BASE && reuse_base(draft)) {
		draft->base = start;
		return 0;
	}
	draft->trail_start = draft->used;
	enter_mount(draft);

	int origin = walk(draft);

	if (origin <= 0)
		origin = walk_in_proc(draft, start);
	if (origin <= 0) {
		draft->used = draft->trail_start;
		return 0;
	}
	*draft_end(draft) = origin;
	draft->used++;
	draft->message.lengths[piece] = draft->used - draft->trail_start;
	if (piece == PIECE_BASE) {
		draft->base = start;
		remember_base(draft, trail, renames);
	}
	return 0;
}

/* Adds the path of a descriptor, or of the working directory for AT_FDCWD. */
VERIFIED_ONCE int add_descriptor(struct draft *draft, __u64 piece, int fd)
{
	if (!draft)
		return 0;
	if (fd == AT_FDCWD) {
		draft->at = draft->task_cwd;
		return add_trail(draft, piece);
	}

	struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	struct file *file, *again;

	if ((__u32)fd >= table->max_fds)
		return 0;

	struct file **slot = table->fd + (__u32)fd;

	if (bpf_probe_read_kernel(&file, sizeof(file), slot) || !file)
		return 0;

	place_at_file(draft, file);

	/* If another thread closed it meanwhile, the struct may be somebody else's file by now. */
	if (bpf_probe_read_kernel(&again, sizeof(again), slot) || again != file)
		return 0;
	return add_trail(draft, piece);
}

/* The length of prefix if text starts with it, else 0. */
#define PREFIX_LENGTH(text, prefix)                                                                \
	({                                                                                         \
		__u32 length_ = sizeof(prefix) - 1;                                                \
		UNROLLED for (__u32 i_ = 0; i_ < sizeof(prefix) - 1; i_++)                         \
		{                                                                                  \
			if ((text)[i_] != (prefix)[i_]) {                                          \
				length_ = 0;                                                       \
				break;                                                             \
			}                                                                          \
		}                                                                                  \
		length_;                                                                           \
	})

#define LINK_MAX_DIGITS 9
#define LINK_MAX_PROCESS (sizeof("/proc/thread-self") - 1)

struct link {
	int number;    /* in the end, the descriptor */
	char text[36]; /* the start of a name */
};

/* Reads the digits at an offset into link->number, and returns the offset after them; else 0. */
VERIFIED_ONCE int parse_number(struct link *link, __u32 offset)
{
	if (!link || offset > sizeof(link->text) - LINK_MAX_DIGITS)
		return 0;

	const char *digits = link->text + at_most(offset, sizeof(link->text) - LINK_MAX_DIGITS);
	int count = 0;

	link->number = 0;
	UNROLLED for (; count < LINK_MAX_DIGITS; count++)
	{
		if (digits[count] < '0' || digits[count] > '9')
			break;
		link->number = link->number * 10 + digits[count] - '0';
	}
	return count ? offset + count : 0;
}

/* How much of the text names the caller's own directory in /proc, without the slash; else 0. */
VERIFIED_ONCE int parse_process(struct link *link)
{
	if (!link || !PREFIX_LENGTH(link->text, "/proc/"))
		return 0;

	const __u32 start = sizeof("/proc/") - 1;
	__u32 length = PREFIX_LENGTH(link->text + start, "self")
			       ?: PREFIX_LENGTH(link->text + start, "thread-self");

	if (length)
		return start + length;

	struct task_struct *task = bpf_get_current_task_btf();
	struct upid *own =
		upid_at(BPF_CORE_READ(task, group_leader), BPF_CORE_READ(task, thread_pid, level));

	length = parse_number(link, start);
	return link->number == BPF_CORE_READ(own, nr) ? length : 0;
}

/* How much of the text names one of the caller's descriptors or its working directory; else 0. */
VERIFIED_ONCE int parse_link(struct link *link)
{
	if (!link)
		return 0;

	const char *text = link->text;
	__u32 length = at_most(parse_process(link), LINK_MAX_PROCESS), more;

	if (length && (more = PREFIX_LENGTH(text + length, "/cwd"))) {
		link->number = AT_FDCWD;
		return length + more;
	}
	if (length && (more = PREFIX_LENGTH(text + length, "/fd/")))
		return parse_number(link, length + more);
	if ((length = PREFIX_LENGTH(text, "/dev/fd/")))
		return parse_number(link, length);
	length = PREFIX_LENGTH(text, "/dev/std");
	if (!length)
		return 0;
	link->number = text[length] == 'i' ? 0 : text[length] == 'o' ? 1 : 2;
	more = PREFIX_LENGTH(text + length, "in") ?:
	       PREFIX_LENGTH(text + length, "out") ?:
	       PREFIX_LENGTH(text + length, "err");
	return more ? length + more : 0;
}

/* Keeps the name of this length that lies at the draft's end, and adds what it starts from. */
VERIFIED_ONCE int add_name_and_base(struct draft *draft, __u64 second, __u32 length, int dir)
{
	if (!draft || second > 1)
		return 0;

	const char *name = draft_end(draft);

	draft_keep(draft, second ? PIECE_NAME2 : PIECE_NAME, length);
	if (name[0] == '/') {
		struct link link = { 0 };

		if (name[1] != 'p' && name[1] != 'd')
			return 0;
		bpf_probe_read_kernel_str(link.text, sizeof(link.text), name);

		__u32 link_length = at_most(parse_link(&link), sizeof(link.text) - 1);
		char next = link.text[link_length];

		if (!link_length || (next != '/' && next != '\0'))
			return 0;
		draft->message.link_lengths[second] = link_length;
		dir = link.number;
	}
	return add_descriptor(draft, second ? PIECE_BASE2 : PIECE_BASE, dir);
}
