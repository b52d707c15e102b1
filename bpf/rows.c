#include "bpf/rows.h"

#include <linux/net.h>
#include <seccomp.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/protocol/calls.h"

#ifdef __x86_64__
#define ARCH_32BIT SCMP_ARCH_X86
#else
#define ARCH_32BIT SCMP_ARCH_ARM
#endif

#define NUMBER_FCHMODAT2 452 /* on every architecture; libseccomp learnt it in 2.5.5 */

static const struct named_row {
	const char *name;
	struct row row;
} named_rows[] = {
#define CALL(name, kind, dir, path, flags, dir2, path2)                                            \
	{ #name, { ROW_WATCHED, kind, dir, path, flags, dir2, path2, 0 } },
	WATCHED_CALLS(CALL)
#undef CALL
};

static const struct socketcall {
	const char *name;
	int number, arguments;
} socketcalls[] = {
	{ "bind", SYS_BIND, 3 },       { "connect", SYS_CONNECT, 3 },	{ "sendto", SYS_SENDTO, 6 },
	{ "sendmsg", SYS_SENDMSG, 3 }, { "sendmmsg", SYS_SENDMMSG, 4 },
};

static struct row row_named(const char *name)
{
	if (strcmp(name, "socketcall") == 0)
		return (struct row){ .use = ROW_SOCKETCALL };

	ARRAY_EACH(named, named_rows) {
		struct row row = named->row;

		if (strcmp(name, named->name) != 0)
			continue;
		if (row.kind == KIND_STAT || row.kind == KIND_LSTAT || row.kind == KIND_READLINK)
			row.use = ROW_IF_NAMED;
		return row;
	}
	return (struct row){ .use = ROW_UNWATCHED };
}

/* From number to name, because by name libseccomp hides the socket calls of x86 behind
 * socketcall. */
static void fill_abi(struct row *rows, uint32_t architecture)
{
	for (int number = 0; number < CALL_NUMBERS; number++) {
		AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(architecture, number);

		if (name)
			rows[number] = row_named(name);
	}
	rows[NUMBER_FCHMODAT2] = row_named("fchmodat2");
}

void rows_fill(struct state *state)
{
	fill_abi(state->rows[ABI_NATIVE], SCMP_ARCH_NATIVE);
	fill_abi(state->rows[ABI_32BIT], ARCH_32BIT);
	ARRAY_EACH(call, socketcalls) {
		struct row *row = &state->rows[ABI_SOCKETCALL][call->number];

		*row = row_named(call->name);
		row->socketcall_arguments = call->arguments;
	}
}
