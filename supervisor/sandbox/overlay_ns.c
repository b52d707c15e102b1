#include "supervisor/sandbox/overlay_ns.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/file.h"
#include "supervisor/sandbox/visit.h"

static bool enter_new_namespaces(void)
{
	unsigned user = geteuid(), group = getegid();

	return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
	       file_set("/proc/self/uid_map", "%u %u 1", user, user) &&
	       file_set("/proc/self/setgroups", "deny") &&
	       file_set("/proc/self/gid_map", "%u %u 1", group, group);
}

/* Naming the layers by descriptor and from their folder leaves nothing to escape. */
static int mount_overlay(const struct overlay_ns_mount *wanted)
{
	AUTO_CLOSE int lower = open(wanted->lower, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *options = xasprintf(
		"lowerdir=/proc/self/fd/%d,upperdir=upper,workdir=work,userxattr,volatile", lower);
	struct stat status;

	if (lower < 0 || fstat(lower, &status) < 0 || status.st_dev != wanted->device ||
	    status.st_ino != wanted->inode || chdir(wanted->folder) < 0 ||
	    mount("overlay", "tree", "overlay", MS_NOSUID | MS_NODEV, options) < 0)
		return -1;
	/* When it cannot use the work folder, the kernel mounts read-only rather than fail. */
	if (access("tree", W_OK) < 0 && errno == EROFS) {
		umount("tree");
		return -1;
	}
	return open("tree", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct mounting {
	struct overlay_ns made;
	struct overlay_ns_mount *mounts;
	size_t count;
};

/* Returns how many it mounted. */
static int mount_all(void *argument)
{
	struct mounting *job = argument;
	int mounted = 0;

	if (!enter_new_namespaces())
		return 0;
	job->made.user = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
	job->made.mount = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	for (size_t i = 0; job->made.user >= 0 && job->made.mount >= 0 && i < job->count; i++)
		mounted += (job->mounts[i].tree = mount_overlay(&job->mounts[i])) >= 0;
	return mounted;
}

struct overlay_ns overlay_ns_open(struct overlay_ns_mount *mounts, size_t count)
{
	struct mounting job = { { -1, -1 }, mounts, count };

	for (size_t i = 0; i < count; i++)
		mounts[i].tree = -1;
	if (count && visit(-1, -1, mount_all, &job) <= 0)
		overlay_ns_clear(&job.made);
	return job.made;
}

/* Stays, because bwrap dies with its parent; and holds nothing open meanwhile. */
static _Noreturn void stand_in(const struct overlay_ns *overlay_ns, int (*spawn)(void *, pid_t *),
			       void *context, int report)
{
	AUTO_FREE char *cwd = getcwd(NULL, 0);
	pid_t spawned = 0;
	int r, status = 0;

	if (setsid() < 0 || setns(overlay_ns->user, CLONE_NEWUSER) < 0 ||
	    setns(overlay_ns->mount, CLONE_NEWNS) < 0 || chdir(cwd ?: "/") < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		r = -errno;
	else
		r = spawn(context, &spawned);
	if (write(report, &r, sizeof(r)) < 0 || r < 0)
		_exit(1);
	closefrom(0);
	waitpid(spawned, &status, 0);
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

int overlay_ns_spawn(const struct overlay_ns *overlay_ns, int (*spawn)(void *, pid_t *),
		     void *context, pid_t *ret)
{
	int report[2], r;

	if (!overlay_ns || overlay_ns->user < 0)
		return spawn(context, ret);
	if (pipe2(report, O_CLOEXEC) < 0)
		return -errno;

	AUTO_CLOSE int reader = report[0], writer = report[1];
	/* We have no other thread yet. After fork(), ThreadSanitizer would give the child one, and
	 * only a process without can enter a user namespace. */
	pid_t child = _Fork();

	if (child < 0)
		return -errno;
	if (child == 0) {
		close_slot(&reader);
		stand_in(overlay_ns, spawn, context, writer);
	}
	close_slot(&writer);
	if (read(reader, &r, sizeof(r)) != sizeof(r))
		r = -ECHILD;
	if (r < 0)
		waitpid(child, NULL, 0);
	else
		*ret = child;
	return r;
}

void overlay_ns_clear(struct overlay_ns *overlay_ns)
{
	close_slot(&overlay_ns->user);
	close_slot(&overlay_ns->mount);
}
