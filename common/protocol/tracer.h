/* What the BPF program and limen-trace send to the supervisor.
 *
 * limen-trace's standard input is a Unix stream socket. The supervisor writes one byte with the PID
 * namespace attached, and gets MESSAGE_READY or MESSAGE_FAILED. Events follow. Each further byte
 * asks for a MESSAGE_SYNCED, and closing the socket ends the trace. */
#pragma once

#include <linux/types.h>

#include "common/protocol/calls.h"

/* The first byte. Change it with anything here or in enum call_kind, so that a stray limen-trace of
 * another release is refused rather than misread. */
#define MESSAGE_VERSION 2

#define MESSAGE_PATH_MAX 4096
#define MESSAGE_ARGUMENTS_MAX 4096
#define MESSAGE_VARIABLE_MAX 256
#define MESSAGE_ADDRESS_MAX 128
#define MESSAGE_MAX (24 * 1024)

enum message_type {
	MESSAGE_READY,
	MESSAGE_FAILED, /* error, with the text in PIECE_NAME. This one keeps its form for ever. */
	MESSAGE_SYNCED,
	MESSAGE_LOST,
	MESSAGE_FORK,
	MESSAGE_EXIT,
	MESSAGE_CALL,
	MESSAGE_EXEC,	/* a successful one */
	MESSAGE_SCRIPT, /* the same, but PIECE_OPENED is the interpreter */
};

/* Pieces follow the header in this order, and an absent one has length 0. A name ends in a NUL. A
 * base or an opened file is a trail: its components from last to first, each ending in a NUL, and
 * then one byte that says where the first of them is. */
enum piece {
	PIECE_NAME, /* or a socket address */
	PIECE_BASE,
	PIECE_NAME2, /* or an exec's arguments, which may be cut short */
	PIECE_BASE2,
	PIECE_OPENED,
	PIECE_VARIABLES, /* an exec's npm_package_name and npm_lifecycle_event, NUL-terminated */
	PIECE_COUNT,
};

#define TRAIL_FROM_ROOT '/'
#define TRAIL_FROM_BASE '.'

struct message {
	__u16 size; /* with the pieces; nothing is aligned in the stream */
	__u8 type;
	__u8 kind;
	__s32 process;
	__u32 mount_namespace;
	__u32 flags;
	union {
		__u64 time_ns;
		__u64 lost;
	};
	union {
		__s32 socket;
		__s32 child;
	};
	__u16 error;
	__u16 lengths[PIECE_COUNT];
	/* For each name, the length of a leading /proc/self/fd/N or the like. Its base is then what
	 * that link leads to. */
	__u8 link_lengths[2];
	__u8 unused[4];
};
