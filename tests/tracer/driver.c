/* Drives limen-trace without the rest of limen, and prints each event on a line.
 *
 *   trace-driver HELPER run COMMAND...     trace a command in new user and PID namespaces
 *   trace-driver HELPER count COMMAND...   the same, but print totals only
 *   trace-driver HELPER stall COMMAND...   count, reading nothing until the command has ended
 *   trace-driver HELPER offer FILE         hand over FILE as the namespace; trace until stdin ends
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "supervisor/sense/tracer.h"

struct totals {
	bool quiet;
	uint64_t calls, lost;
};

static const char *const kind_names[KIND_COUNT] = {
	[KIND_OPEN] = "open",	      [KIND_STAT] = "stat",	  [KIND_LSTAT] = "lstat",
	[KIND_READLINK] = "readlink", [KIND_CHDIR] = "chdir",	  [KIND_EXEC] = "exec",
	[KIND_MKDIR] = "mkdir",	      [KIND_MKNOD] = "mknod",	  [KIND_DELETE] = "delete",
	[KIND_RENAME] = "rename",     [KIND_LINK] = "link",	  [KIND_SYMLINK] = "symlink",
	[KIND_MODIFY] = "modify",     [KIND_LMODIFY] = "lmodify", [KIND_CONNECT] = "connect",
	[KIND_BIND] = "bind",	      [KIND_SENDTO] = "sendto",	  [KIND_SENDMSG] = "sendmsg",
};

static void print_path(const char *base, const char *name)
{
	if (name[0] == '/')
		printf(" %s", name);
	else
		printf(" [%s]%s", base ?: "?", name);
}

static void print_address(const struct call *call)
{
	const struct sockaddr_in *inet = (const void *)&call->address;
	const struct sockaddr_un *local = (const void *)&call->address;

	if (call->address.ss_family == AF_UNIX)
		print_path(call->path.base, local->sun_path);
	else
		printf(" %s:%d", inet_ntoa(inet->sin_addr), ntohs(inet->sin_port));
}

static void called(void *context, const struct tracee *who, const struct call *call)
{
	struct totals *totals = context;

	totals->calls++;
	if (totals->quiet)
		return;
	printf("%d %s", who->process, kind_names[call->kind]);
	if (call->kind >= KIND_CONNECT)
		print_address(call);
	else
		print_path(call->path.base, call->path.name);
	if (call->path2.name)
		print_path(call->path2.base, call->path2.name);
	printf(" = %s\n", call->error ? strerrorname_np(call->error) : call->opened ?: "ok");
}

static void executed(void *context, const struct tracee *who, const struct exec_image *image)
{
	const char *end = image->arguments + image->arguments_size;

	if (((struct totals *)context)->quiet)
		return;
	printf("%d became %s:", who->process, image->exe);
	for (const char *word = image->arguments; word < end; word += strlen(word) + 1)
		printf(" %s", word);
	putchar('\n');
}

static void forked(void *context, pid_t parent, pid_t child)
{
	if (!((struct totals *)context)->quiet)
		printf("%d forked %d\n", parent, child);
}

static void exited(void *context, pid_t process)
{
	if (!((struct totals *)context)->quiet)
		printf("%d exited\n", process);
}

static void lost(void *context, uint64_t count)
{
	((struct totals *)context)->lost += count;
}

static void stopped(void *context)
{
	(void)context;
	puts("stopped");
}

static void write_map(const char *name, unsigned id)
{
	AUTO_CLOSE int fd = open(name, O_WRONLY | O_CLOEXEC);

	dprintf(fd, "0 %u 1", id);
}

/* The child runs the command once a byte is written to *gate. */
static pid_t start_command(char **command, int *gate)
{
	unsigned user = getuid(), group = getgid();
	int ends[2];
	char byte;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	pid_t child = syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);

	close(ends[child == 0]);
	*gate = ends[1];
	if (child != 0)
		return child;
	dprintf(open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC), "deny");
	write_map("/proc/self/uid_map", user);
	write_map("/proc/self/gid_map", group);
	if (read(ends[0], &byte, 1) == 1)
		execvp(command[0], command);
	_exit(127);
}

static void stop_loop(evutil_socket_t fd, short what, void *base)
{
	(void)fd;
	(void)what;
	event_base_loopbreak(base);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	bool offer = strcmp(argv[2], "offer") == 0, stall = strcmp(argv[2], "stall") == 0;
	struct totals totals = { .quiet = stall || strcmp(argv[2], "count") == 0 };
	struct tracer_sink sink = { &totals, forked, executed, exited, called, lost, stopped };
	struct event_base *base = event_base_new();
	struct tracer *tracer = NULL;
	struct error err = { 0 };
	int gate = -1, status = 0;
	pid_t child = offer ? 0 : start_command(argv + 3, &gate);
	AUTO_FREE char *path = offer ? xstrdup(argv[3]) : xasprintf("/proc/%d/ns/pid", child);
	AUTO_CLOSE int namespace = open(path, O_RDONLY | O_CLOEXEC);

	if (namespace < 0) {
		perror(path);
		return 2;
	}
	if (tracer_check(argv[1], &err) < 0 || tracer_spawn(argv[1], &tracer, &err) < 0 ||
	    tracer_attach(tracer, namespace, base, &sink, &err) < 0) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	printf("tracing %d\n", child);
	fflush(stdout);
	if (!offer && write(gate, "", 1) != 1)
		return 2;
	if (!stall) {
		int end = offer ? STDIN_FILENO : (int)syscall(SYS_pidfd_open, child, 0);

		if (event_base_once(base, end, EV_READ, stop_loop, base, NULL) < 0)
			return 2;
		event_base_dispatch(base);
	}
	if (!offer)
		waitpid(child, &status, 0);
	tracer_sync(tracer);
	tracer_free(tracer);
	printf("%" PRIu64 " calls, %" PRIu64 " lost\n", totals.calls, totals.lost);
	return status != 0;
}
