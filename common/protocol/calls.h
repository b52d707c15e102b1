/* The system calls that limen watches. The seccomp filter, the BPF program and the decoder are all
 * generated from these rows.
 *
 *   CALL(name, kind, dir, path, flags, dir2, path2)
 *
 * The last five are argument positions, NO where the call has none. dir is the descriptor that path
 * is relative to; a row with dir and no path acts on the descriptor itself. For a socket call they
 * are the socket, its address (or message header) and the address length (or message count). For
 * symlink, path2 is the link's text. A name that an architecture lacks is skipped there.
 * tests/e2e/unwatched-calls.txt says why each other call that takes a path is not here. */
#pragma once

#define NO (-1)

/* clang-format off */
#define WATCHED_CALLS(CALL)                                         \
	CALL(open,              KIND_OPEN,     NO,  0,  1, NO, NO) \
	CALL(openat,            KIND_OPEN,      0,  1,  2, NO, NO) \
	CALL(openat2,           KIND_OPEN_HOW,  0,  1,  2, NO, NO) \
	CALL(creat,             KIND_CREAT,    NO,  0, NO, NO, NO) \
	CALL(stat,              KIND_STAT,     NO,  0, NO, NO, NO) \
	CALL(stat64,            KIND_STAT,     NO,  0, NO, NO, NO) \
	CALL(lstat,             KIND_LSTAT,    NO,  0, NO, NO, NO) \
	CALL(lstat64,           KIND_LSTAT,    NO,  0, NO, NO, NO) \
	CALL(newfstatat,        KIND_STAT,      0,  1,  3, NO, NO) \
	CALL(fstatat64,         KIND_STAT,      0,  1,  3, NO, NO) \
	CALL(statx,             KIND_STAT,      0,  1,  2, NO, NO) \
	CALL(access,            KIND_STAT,     NO,  0, NO, NO, NO) \
	CALL(faccessat,         KIND_STAT,      0,  1, NO, NO, NO) \
	CALL(faccessat2,        KIND_STAT,      0,  1,  3, NO, NO) \
	CALL(name_to_handle_at, KIND_LSTAT,     0,  1,  4, NO, NO) \
	CALL(readlink,          KIND_READLINK, NO,  0, NO, NO, NO) \
	CALL(readlinkat,        KIND_READLINK,  0,  1, NO, NO, NO) \
	CALL(chdir,             KIND_CHDIR,    NO,  0, NO, NO, NO) \
	CALL(execve,            KIND_EXEC,     NO,  0, NO, NO, NO) \
	CALL(execveat,          KIND_EXEC,      0,  1,  4, NO, NO) \
	CALL(mkdir,             KIND_MKDIR,    NO,  0, NO, NO, NO) \
	CALL(mkdirat,           KIND_MKDIR,     0,  1, NO, NO, NO) \
	CALL(mknod,             KIND_MKNOD,    NO,  0, NO, NO, NO) \
	CALL(mknodat,           KIND_MKNOD,     0,  1, NO, NO, NO) \
	CALL(unlink,            KIND_DELETE,   NO,  0, NO, NO, NO) \
	CALL(unlinkat,          KIND_DELETE,    0,  1, NO, NO, NO) \
	CALL(rmdir,             KIND_DELETE,   NO,  0, NO, NO, NO) \
	CALL(rename,            KIND_RENAME,   NO,  0, NO, NO,  1) \
	CALL(renameat,          KIND_RENAME,    0,  1, NO,  2,  3) \
	CALL(renameat2,         KIND_RENAME,    0,  1,  4,  2,  3) \
	CALL(link,              KIND_LINK,     NO,  0, NO, NO,  1) \
	CALL(linkat,            KIND_LINK,      0,  1,  4,  2,  3) \
	CALL(symlink,           KIND_SYMLINK,  NO,  1, NO, NO,  0) \
	CALL(symlinkat,         KIND_SYMLINK,   1,  2, NO, NO,  0) \
	CALL(chmod,             KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(fchmod,            KIND_MODIFY,    0, NO, NO, NO, NO) \
	CALL(fchmodat,          KIND_MODIFY,    0,  1, NO, NO, NO) \
	CALL(fchmodat2,         KIND_MODIFY,    0,  1,  3, NO, NO) \
	CALL(chown,             KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(chown32,           KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(lchown,            KIND_LMODIFY,  NO,  0, NO, NO, NO) \
	CALL(lchown32,          KIND_LMODIFY,  NO,  0, NO, NO, NO) \
	CALL(fchown,            KIND_MODIFY,    0, NO, NO, NO, NO) \
	CALL(fchown32,          KIND_MODIFY,    0, NO, NO, NO, NO) \
	CALL(fchownat,          KIND_MODIFY,    0,  1,  4, NO, NO) \
	CALL(truncate,          KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(truncate64,        KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(utime,             KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(utimes,            KIND_MODIFY,   NO,  0, NO, NO, NO) \
	CALL(futimesat,         KIND_MODIFY,    0,  1, NO, NO, NO) \
	CALL(utimensat,         KIND_MODIFY,    0,  1,  3, NO, NO) \
	CALL(utimensat_time64,  KIND_MODIFY,    0,  1,  3, NO, NO) \
	CALL(connect,           KIND_CONNECT,   0,  1,  2, NO, NO) \
	CALL(bind,              KIND_BIND,      0,  1,  2, NO, NO) \
	CALL(sendto,            KIND_SENDTO,    0,  4,  5, NO, NO) \
	CALL(sendmsg,           KIND_SENDMSG,   0,  1, NO, NO, NO) \
	CALL(sendmmsg,          KIND_SENDMSG,   0,  1,  2, NO, NO)
/* clang-format on */

enum call_kind {
	KIND_OPEN,     /* flags are O_* */
	KIND_OPEN_HOW, /* flags points to a struct open_how, which starts with them */
	KIND_CREAT,
	KIND_STAT, /* from here on, flags are AT_*, or RENAME_* */
	KIND_LSTAT,
	KIND_READLINK,
	KIND_CHDIR,
	KIND_EXEC,
	KIND_MKDIR,
	KIND_MKNOD,
	KIND_DELETE,
	KIND_RENAME,
	KIND_LINK,
	KIND_SYMLINK,
	KIND_MODIFY,
	KIND_LMODIFY,
	KIND_CONNECT, /* from here on, socket calls */
	KIND_BIND,
	KIND_SENDTO,
	KIND_SENDMSG,
	KIND_COUNT,
};
