#include "supervisor/proxy/confine.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/base/alloc.h"

/* No sendto or sendmsg: with MSG_FASTOPEN they would connect a socket to somewhere new. A call
 * that is not here fails rather than kills, since libraries look for optional files. */
static const int allowed[] = {
	SCMP_SYS(read),		SCMP_SYS(write),	 SCMP_SYS(recvfrom),
	SCMP_SYS(recvmsg),	SCMP_SYS(shutdown),	 SCMP_SYS(close),
	SCMP_SYS(epoll_ctl),	SCMP_SYS(epoll_wait),	 SCMP_SYS(epoll_pwait),
	SCMP_SYS(epoll_pwait2), SCMP_SYS(brk),		 SCMP_SYS(munmap),
	SCMP_SYS(mremap),	SCMP_SYS(futex),	 SCMP_SYS(getrandom),
	SCMP_SYS(getpid),	SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday),
	SCMP_SYS(time),		SCMP_SYS(rt_sigreturn),	 SCMP_SYS(restart_syscall),
	SCMP_SYS(exit),		SCMP_SYS(exit_group),
};

static int add_rules(scmp_filter_ctx filter)
{
	int r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
				 SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0))
			?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(setsockopt), 2,
					    SCMP_A1(SCMP_CMP_EQ, SOL_SOCKET, 0),
					    SCMP_A2(SCMP_CMP_EQ, SO_LINGER, 0));

	ARRAY_EACH(call, allowed)
		r = r ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0);
	return r;
}

int confine_self(struct error *err)
{
	/* No core file, and no look into this memory by the user's other programs. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) < 0 ||
	    chdir("/") < 0)
		return fail_errno(err, errno, "cannot close its memory");

	/* Standard error may be the user's terminal, which can be read. */
	AUTO_CLOSE int original = dup(STDERR_FILENO), null = open("/dev/null", O_WRONLY);

	if (null < 0 || dup2(null, STDERR_FILENO) < 0)
		return fail_errno(err, errno, "cannot open /dev/null");

	scmp_filter_ctx filter = must_alloc(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
	int r = add_rules(filter) ?: seccomp_load(filter);

	seccomp_release(filter);
	if (r < 0)
		dup2(original, STDERR_FILENO);
	return r < 0 ? fail_errno(err, -r, "cannot install its seccomp filter") : 0;
}
