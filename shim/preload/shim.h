/* The preload library. It runs in other people's processes, inside their signal handlers and vfork
 * children, so it takes no lock, keeps no descriptor and needs nothing of a libc that musl lacks.
 */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include "common/protocol/calls.h"
#include "common/protocol/lane.h"

/* Defines what replaces libc's function `name`. Our own name for it keeps the definition clear of
 * the attributes and inline versions in libc's headers. These are the only exports. */
#define WRAPPER(type, name, parameters)                                                            \
	__attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name);         \
	type wrap_##name parameters

#define ALIAS(other, name)                                                                         \
	__attribute__((visibility("default"),                                                      \
		       alias(#name))) __typeof__(wrap_##name) wrap_##other __asm__(#other)

/* next.c, which both libraries have. Each is like dlsym() or dlvsym() with RTLD_NEXT. For a
 * function that this libc lacks, the first gives one that fails with ENOSYS, and the second NULL.
 */
void *next_symbol(const char *name);
void *next_version(const char *name, const char *version);

/* The definition that ours hides. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic found_;                                                       \
		if (!found_)                                                                       \
			found_ = next_symbol(#name);                                               \
		(__typeof__(&wrap_##name))found_;                                                  \
	})

/* Calls it. The arguments come in their own brackets. */
#define FORWARD(name, arguments) (NEXT(name) arguments) /* NOLINT(bugprone-macro-parentheses) */

/* A signal interrupts a trapped call, though the call itself never sleeps. Try again. */
#define RETRY(failure, call)                                                                       \
	({                                                                                         \
		__typeof__(call) result_;                                                          \
		int errno_ = errno;                                                                \
		while ((result_ = (call)) == (failure) && errno == EINTR)                          \
			errno = errno_;                                                            \
		result_;                                                                           \
	})

/* A wrapper that does no more than that. */
#define RETRIED(type, name, parameters, arguments)                                                 \
	WRAPPER(type, name, parameters)                                                            \
	{                                                                                          \
		return RETRY(-1, FORWARD(name, arguments));                                        \
	}

/* Returns -errno on failure. Leaves no mark behind in the register for later calls to inherit. */
static inline long raw_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall; xor %%r9d, %%r9d"
			 : "+a"(number), "+r"(r9)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
			 : "rcx", "r11", "cc", "memory");
	return number;
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0; mov x5, xzr"
			 : "+r"(x0), "+r"(x5)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4)
			 : "cc", "memory");
	return x0;
#else
#error "limen supports x86-64 and AArch64"
#endif
}

static inline long set_errno(long result)
{
	if (result >= 0 || result < -4095)
		return result;
	errno = (int)-result;
	return -1;
}

/* Applies the first `size` bytes of name, one component, to the first `length` bytes of path, by
 * text alone. Returns the new length: 0 for the root. */
static inline size_t path_step(char *path, size_t length, const char *name, size_t size)
{
	if (size == 2 && name[0] == '.' && name[1] == '.') {
		while (length > 0 && path[--length] != '/')
			continue;
	} else if (size != 1 || name[0] != '.') {
		path[length++] = '/';
		memcpy(path + length, name, size);
		length += size;
	}
	path[length] = '\0';
	return length;
}

/* process.c */

/* Whether only libc comes after us. If not, every call goes through NEXT() to be trapped. */
bool process_is_direct(void);

/* False in a vfork child, which shares our memory but not our descriptors. */
bool process_owns_memory(void);

bool process_gives_hints(void);

/* Whether one of the program's arguments holds this text. */
bool process_was_told(const char *text);

/* hints.c: each is for a call that has just failed, and leaves errno alone. */

enum hint_use {
	HINT_READ,
	HINT_WRITE,
	HINT_CONNECT,
};

/* Returns whether the policy is to blame. */
bool hint_path(enum hint_use use, int dir_fd, const char *name, int error);
void hint_address(const void *address, size_t size, int error);
void hint_name(const char *name, const char *service);

/* calls.c */

/* A system call whose first two arguments are a directory and a name. */
struct path_call {
	long number;
	enum call_kind kind;
	unsigned flags;
	int dir_fd;
	const char *name;
	long rest[3];
};

/* Makes the call, through the lane if it is open. Returns the result or -errno. */
long call_path(const struct path_call *call);

/* Whether an open of this file can really sleep, so that EINTR is an honest answer. */
bool call_can_sleep(int dir_fd, const char *name);

/* lane.c */

/* The ring, if this process may mark its calls. */
struct lane_ring *lane_enter(void);
void lane_report(struct lane_ring *ring, const struct path_call *call, int error);

/* bases.c */

/* Writes the path of a directory descriptor, or of AT_FDCWD, without a NUL. Returns its length, or
 * 0 if it is unknown or too long. */
size_t base_path(int dir_fd, uint32_t epoch, char path[LANE_PATH_SIZE]);

/* The same, never from memory. */
size_t base_ask_kernel(int fd, char path[LANE_PATH_SIZE]);

/* Says that fd, if it is one, now stands for another file. Returns fd. */
int base_forget(int fd);

/* The same, where fd is the entry `name` of dir_fd, or a copy of dir_fd if that is empty. */
int base_derive(int fd, int dir_fd, const char *name);
void base_forget_all(void);

/* In a wrapper of open() and its like: the mode, if the flags call for one. */
#define MODE_AFTER(flags)                                                                          \
	({                                                                                         \
		va_list rest_;                                                                     \
		va_start(rest_, flags);                                                            \
		mode_t mode_ = __OPEN_NEEDS_MODE(flags) ? va_arg(rest_, mode_t) : 0;               \
		va_end(rest_);                                                                     \
		mode_;                                                                             \
	})
