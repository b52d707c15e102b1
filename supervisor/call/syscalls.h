/* The rows of common/protocol/calls.h as a table, and the calls that change what a path means. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "common/protocol/calls.h"

#define NUMBER_FCHMODAT2 452

struct syscall_row {
	const char *name;
	enum call_kind kind;
	int8_t dir, path, flags, dir2, path2;
};

struct context_row {
	const char *name;
	enum {
		CHANGE_CWD,
		CHANGE_MOUNTS,
		CHANGE_ROOT,
	} change;
};

/* Each ends with a row that has no name. */
extern const struct syscall_row syscall_rows[];
extern const struct context_row context_rows[];

/* What a trapped number stands for. At most one member is set. */
struct syscall_meaning {
	const struct syscall_row *call;
	const struct context_row *context;
	bool makes_socket;
};

struct syscall_meaning syscall_by_name(const char *name);
struct syscall_meaning syscall_by_number(uint32_t architecture, int number);

/* The families of sockets that a network namespace confines. */
#define CONFINED_FAMILIES AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET, AF_ALG

/* An open changes a file only with one of these. */
#define OPEN_CHANGES (O_ACCMODE | O_CREAT | O_TRUNC)

static inline bool kind_may_change_files(enum call_kind kind)
{
	return kind < KIND_STAT || (kind >= KIND_MKDIR && kind < KIND_CONNECT);
}
