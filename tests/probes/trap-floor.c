/* trap-floor COMMAND...
 * The least that seeing a command's paths through user-notify can cost: one thread receives each
 * watched call, copies its path and lets it go on. scripts/bench compares limen with it. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the benchmark's jobs call, and which argument is the path. */
static const struct {
	int number, path;
} calls[] = {
	{ SYS_openat, 1 },     { SYS_newfstatat, 1 }, { SYS_statx, 1 },	 { SYS_faccessat, 1 },
	{ SYS_faccessat2, 1 }, { SYS_readlinkat, 1 }, { SYS_execve, 0 }, { SYS_chdir, 0 },
#ifdef SYS_access
	{ SYS_access, 0 },     { SYS_readlink, 0 },
#endif
};

#define CALLS (sizeof(calls) / sizeof(calls[0]))

static int listener;
static sem_t listening;

static void *receive(void *unused)
{
	sem_wait(&listening);
	for (;;) {
		struct seccomp_notif call = { 0 };
		char path[256];

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
			continue;
		for (size_t i = 0; i < CALLS; i++)
			if (calls[i].number == call.data.nr)
				process_vm_readv(
					(pid_t)call.pid, &(struct iovec){ path, sizeof(path) }, 1,
					&(struct iovec){ (void *)call.data.args[calls[i].path],
							 sizeof(path) },
					1, 0);
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
		      &(struct seccomp_notif_resp){ call.id,
						    .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
	}
	return unused;
}

/* The filter binds the calling thread alone, and what it forks. */
static int install_filter(void)
{
	struct sock_filter code[CALLS + 6] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		/* Like limen, it lets through the fstat that some glibcs make of this call. */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_newfstatat, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH, CALLS, CALLS + 1),
		[CALLS + 4] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};

	for (size_t i = 0; i < CALLS; i++)
		code[4 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
							   calls[i].number, CALLS - i, 0);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &(struct sock_fprog){ CALLS + 6, code });
}

int main(int argc, char **argv)
{
	pthread_t receiver;
	int status;

	if (argc < 2 || sem_init(&listening, 0, 0) < 0 ||
	    pthread_create(&receiver, NULL, receive, NULL) != 0 ||
	    (listener = install_filter()) < 0) {
		perror("trap-floor");
		return 2;
	}
	sem_post(&listening);

	pid_t child = fork();

	if (child == 0) {
		execvp(argv[1], argv + 1);
		perror(argv[1]);
		_exit(127);
	}
	return waitpid(child, &status, 0) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
