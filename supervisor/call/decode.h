/* Reads a trapped call's arguments out of the caller. */
#pragma once

#include <limits.h>

#include "supervisor/call/call.h"
#include "supervisor/call/syscalls.h"
#include "supervisor/call/trap.h"

struct trapped_call {
	struct trap trap;
	const struct syscall_row *row; /* NULL unless it names a path or an address */
	uint32_t architecture;
	int number;
	uint64_t arguments[6];
	bool narrow; /* made by 32-bit code */
	/* For features, under TRAP_CHANGES: what it is about to change, or NULL. It lasts until the
	 * worker is next idle. */
	const struct changing_call *changing;
};

/* A call, with room for its strings. */
struct decoded_call {
	struct call call;
	char base[PATH_MAX], name[PATH_MAX], base2[PATH_MAX], name2[PATH_MAX];
};

/* Returns 0; -ENODATA if the call names nothing, or will fail before it looks at a name; -ESRCH if
 * the caller no longer waits; or another -errno if we could not see. */
int decode_call(const struct trapped_call *trapped, struct decoded_call *ret);

/* sendmmsg can have many messages, each with its own address. decode_call() reads the first. */
unsigned decode_message_count(const struct trapped_call *trapped);
int decode_message(const struct trapped_call *trapped, unsigned index, struct decoded_call *ret);

/* Unpacks 32-bit x86's socketcall into the call that it stands for, which is stored even if its
 * arguments cannot be read. Returns as above. */
int decode_socketcall(struct trapped_call *trapped, struct syscall_meaning *meaning);

/* Reads the struct lane_report at address. Returns as above. */
int decode_report(const struct trap *trap, uint64_t address, struct decoded_call *ret);
