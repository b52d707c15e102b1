/* with-listener COMMAND...
 * Runs a command under a seccomp filter that has a listener, as WSL2 runs everything. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return 2;

	int listener =
		(int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			     &(struct sock_fprog){ 1, &allow });

	if (listener >= 0 && fcntl(listener, F_SETFD, 0) == 0)
		execvp(argv[1], argv + 1);
	return 2;
}
