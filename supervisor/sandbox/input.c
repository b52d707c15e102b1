#include "supervisor/sandbox/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#define OWN_INPUT "/proc/self/fd/0"
#define PIPE_IT "pipe it in instead, as in 'cat FILE | limen ...'"

int input_find(const struct plan *plan, char **ret, struct error *err)
{
	struct stat status;

	*ret = NULL;
	if (fstat(STDIN_FILENO, &status) < 0)
		return 0;
	if (S_ISDIR(status.st_mode))
		return fail(err, EISDIR,
			    "standard input is a folder, which would lead out of the sandbox; "
			    "grant it with --ro");
	/* Nothing is gained by reopening a here-document, or a file that the user cannot change. */
	if (!S_ISREG(status.st_mode) || !status.st_nlink ||
	    (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY ||
	    (status.st_uid != geteuid() && access(OWN_INPUT, W_OK) < 0))
		return 0;

	AUTO_FREE char *path = realpath(OWN_INPUT, NULL);

	if (!path)
		return fail_errno(err, errno, "cannot find the file on standard input; " PIPE_IT);

	const struct region *region = plan_region(plan, path);

	if (region->right != RIGHT_WRITE || region->host)
		*ret = TAKE(path);
	return 0;
}

int input_open(int root_fd, struct error *err)
{
	AUTO_CLOSE int fd = openat(root_fd, &INSIDE_INPUT[1], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat ours, given;

	if (fd < 0 || fstat(fd, &ours) < 0 || fstat(STDIN_FILENO, &given) < 0 ||
	    ours.st_dev != given.st_dev || ours.st_ino != given.st_ino ||
	    fcntl(fd, F_SETFL, fcntl(STDIN_FILENO, F_GETFL)) < 0)
		return fail(err, ESTALE, "cannot open the file on standard input again; " PIPE_IT);
	lseek(fd, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
	return take_fd(&fd);
}

void input_close(int fd)
{
	if (fd < 0)
		return;
	lseek(STDIN_FILENO, lseek(fd, 0, SEEK_CUR), SEEK_SET);
	close(fd);
}
