/* The memory that limen-trace shares with its BPF program, and with nobody else. */
#pragma once

#include <linux/types.h>

#define CALL_NUMBERS 512

enum abi {
	ABI_NATIVE,
	ABI_32BIT,
	ABI_SOCKETCALL, /* numbered by socketcall's first argument */
	ABI_COUNT,
};

enum row_use {
	ROW_UNWATCHED,
	ROW_WATCHED,
	ROW_IF_NAMED, /* of no interest when it acts on a descriptor */
	ROW_SOCKETCALL,
};

/* A row of common/protocol/calls.h. */
struct row {
	__u8 use, kind;
	__s8 dir, path, flags, dir2, path2;
	__u8 socketcall_arguments;
};

struct state {
	/* From limen-trace, before it attaches. Namespaces go by their inode numbers. */
	struct row rows[ABI_COUNT][CALL_NUMBERS + 1]; /* the last stands for all higher ones */
	__u32 pid_namespace, user_namespace;

	/* From the program. */
	__u32 level; /* how deep the PID namespace is nested; 0 until one of its tasks is seen */
	__u64 lost;
	__u64 renames;
};
