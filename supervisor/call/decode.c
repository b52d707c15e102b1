/* Trusts nothing that it reads, and reads each thing once. Another thread can still change an
 * argument before the kernel reads it, which is why the mounts enforce and this only watches. */
#include "supervisor/call/decode.h"

#include <fcntl.h>
#include <linux/net.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "common/base/cleanup.h"
#include "common/protocol/lane.h"
#include "supervisor/call/proc.h"

/* What the reading came to. EFAULT is not harmless: the kernel can read memory that we cannot, such
 * as a page mapped only for writing. */
static int conclude(const struct trap *trap, int r)
{
	/* If the caller has died, its id and all that we read may be another process's. */
	if (!trap_is_waiting(trap))
		return -ESRCH;
	return r == -ENAMETOOLONG || r == -EBADF ? -ENODATA : r;
}

static int read_base(const struct trap *trap, int fd, char base[PATH_MAX])
{
	char entry[sizeof("fd/-2147483648")] = "cwd";

	if (fd != AT_FDCWD)
		snprintf(entry, sizeof(entry), "fd/%d", fd);
	if (proc_link(trap->thread, entry, base))
		return 0;
	if (errno == ENAMETOOLONG) /* for us; the call itself works from any depth */
		return -ERANGE;
	if (errno != EACCES || fd == AT_FDCWD)
		return errno == ENOENT ? -EBADF : -errno;

	/* The fd directory of a process that is not dumpable is closed to us. */
	AUTO_CLOSE int copy = trap_borrow_fd(trap, fd);

	if (copy < 0)
		return copy;
	snprintf(entry, sizeof(entry), "fd/%d", copy);
	return proc_link(getpid(), entry, base) ? 0 : -errno;
}

static int read_path(const struct trap *trap, int dir_fd, uint64_t address, char base[PATH_MAX],
		     char name[PATH_MAX])
{
	int r = 0;

	name[0] = base[0] = '\0';
	if (address)
		r = proc_string(trap->thread, address, name);
	if (r == 0 && name[0] != '/')
		r = read_base(trap, dir_fd, base);
	return r;
}

static uint64_t argument(const struct trapped_call *trapped, int position, uint64_t otherwise)
{
	return position == NO ? otherwise : trapped->arguments[position];
}

static int read_flags(const struct trapped_call *trapped, struct call *call)
{
	uint64_t flags = argument(trapped, trapped->row->flags, 0);
	int r = 0;

	if (call->kind == KIND_OPEN_HOW)
		r = proc_memory(trapped->trap.thread, flags, &flags, sizeof(flags));
	if (call->kind == KIND_CREAT)
		flags = O_WRONLY | O_CREAT | O_TRUNC;
	if (call->kind == KIND_OPEN_HOW || call->kind == KIND_CREAT)
		call->kind = KIND_OPEN;
	call->flags = (unsigned)flags;
	return r;
}

/* Whether an empty name stands for the descriptor, in a call that does something to it. */
static bool acts_on_descriptor(const struct syscall_row *row, const struct call *call)
{
	return row->path == NO ||
	       ((call->flags & AT_EMPTY_PATH) &&
		(call->kind == KIND_EXEC || call->kind == KIND_MODIFY || call->kind == KIND_LINK));
}

static int decode_file_call(const struct trapped_call *trapped, struct decoded_call *ret)
{
	const struct syscall_row *row = trapped->row;
	const struct trap *trap = &trapped->trap;
	const uint64_t cwd = (uint64_t)AT_FDCWD;
	int r = read_flags(trapped, &ret->call);

	if (r == 0)
		r = read_path(trap, (int)argument(trapped, row->dir, cwd),
			      argument(trapped, row->path, 0), ret->base, ret->name);
	if (r == 0 && !ret->name[0] && !acts_on_descriptor(row, &ret->call))
		return -ENODATA;
	if (r < 0 || row->path2 == NO)
		return r;
	if (row->kind == KIND_SYMLINK)
		return proc_string(trap->thread, trapped->arguments[row->path2], ret->name2);
	r = read_path(trap, (int)argument(trapped, row->dir2, cwd), trapped->arguments[row->path2],
		      ret->base2, ret->name2);
	return r == 0 && !ret->name2[0] ? -ENODATA : r;
}

/* A message header starts with a pointer to the address, and its length. */
static int locate_message_address(const struct trapped_call *trapped, uint64_t *address,
				  uint64_t *length)
{
	uint32_t words[3] = { 0 };
	int r = proc_memory(trapped->trap.thread, *address, words, sizeof(words));

	*address = trapped->narrow ? words[0] : words[0] | (uint64_t)words[1] << 32;
	*length = trapped->narrow ? words[1] : words[2];
	return r;
}

static int decode_socket_call(const struct trapped_call *trapped, struct decoded_call *ret)
{
	const struct syscall_row *row = trapped->row;
	struct call *call = &ret->call;
	uint64_t address = trapped->arguments[row->path];
	uint64_t length = (uint32_t)argument(trapped, row->flags, 0);
	int r = row->kind == KIND_SENDMSG ? locate_message_address(trapped, &address, &length) : 0;

	if (r < 0)
		return r;
	if (!address || length < sizeof(sa_family_t))
		return -ENODATA;
	call->socket = (int)trapped->arguments[row->dir];
	call->address_length = length < sizeof(call->address) ? length : sizeof(call->address);
	r = proc_memory(trapped->trap.thread, address, &call->address, call->address_length);

	char first = ((const struct sockaddr_un *)&call->address)->sun_path[0];

	if (r == 0 && call->address.ss_family == AF_UNIX && first && first != '/')
		r = read_base(&trapped->trap, AT_FDCWD, ret->base);
	return r;
}

static void begin(struct decoded_call *ret, enum call_kind kind)
{
	ret->base[0] = ret->name[0] = ret->base2[0] = ret->name2[0] = '\0';
	ret->call = (struct call){ .kind = kind,
				   .path = { ret->base, ret->name },
				   .path2 = { ret->base2, ret->name2 } };
}

int decode_call(const struct trapped_call *trapped, struct decoded_call *ret)
{
	begin(ret, trapped->row->kind);
	return conclude(&trapped->trap, trapped->row->kind >= KIND_CONNECT
						? decode_socket_call(trapped, ret)
						: decode_file_call(trapped, ret));
}

unsigned decode_message_count(const struct trapped_call *trapped)
{
	unsigned count = trapped->row->kind == KIND_SENDMSG
				 ? (unsigned)argument(trapped, trapped->row->flags, 1)
				 : 1;

	return count < UIO_MAXIOV ? count : UIO_MAXIOV;
}

int decode_message(const struct trapped_call *trapped, unsigned index, struct decoded_call *ret)
{
	struct trapped_call one = *trapped;

	one.arguments[one.row->path] += (uint64_t)index * (one.narrow ? 32 : 64);
	return decode_call(&one, ret);
}

int decode_socketcall(struct trapped_call *trapped, struct syscall_meaning *meaning)
{
	static const struct {
		const char *name;
		size_t arguments;
	} calls[] = {
		[SYS_BIND] = { "bind", 3 },	    [SYS_CONNECT] = { "connect", 3 },
		[SYS_SENDTO] = { "sendto", 6 },	    [SYS_SENDMSG] = { "sendmsg", 3 },
		[SYS_SENDMMSG] = { "sendmmsg", 4 }, [SYS_SOCKET] = { "socket", 3 },
	};
	uint32_t which = (uint32_t)trapped->arguments[0], words[6] = { 0 };

	if (which >= sizeof(calls) / sizeof(calls[0]) || !calls[which].name)
		return -ENODATA;

	int r = proc_memory(trapped->trap.thread, trapped->arguments[1], words,
			    calls[which].arguments * sizeof(words[0]));

	for (int i = 0; i < 6; i++)
		trapped->arguments[i] = words[i];
	*meaning = syscall_by_name(calls[which].name);
	trapped->row = meaning->call;
	return conclude(&trapped->trap, r);
}

int decode_report(const struct trap *trap, uint64_t address, struct decoded_call *ret)
{
	struct lane_report report;
	int r = proc_memory(trap->thread, address, &report, sizeof(report));

	if (r < 0)
		return conclude(trap, r);
	if (!lane_carries(report.kind))
		return -ENODATA;
	begin(ret, report.kind);
	ret->call.flags = report.flags;
	ret->call.error = report.error;
	ret->call.finished = true;
	return conclude(trap, read_path(trap, report.dir_fd, report.name, ret->base, ret->name));
}
