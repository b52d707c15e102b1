#include "supervisor/changes/git_objects.h"

#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/base/folder.h"
#include "common/base/path.h"
#include "common/base/program.h"

#define MOST_MS 10000
#define MOST_OUTPUT (256 << 20)

#define ADD(argv, ...) add_words(argv, (const char *[]){ __VA_ARGS__, NULL })

static void add_words(struct strings *argv, const char *const *words)
{
	for (; *words; words++)
		strings_add(argv, *words);
}

static int text_fd(const char *text)
{
	AUTO_CLOSE int fd = memfd_create("git", MFD_CLOEXEC);

	return fd < 0 || file_write_fd(fd, text, strlen(text)) < 0 || lseek(fd, 0, SEEK_SET) < 0
		       ? -1
		       : take_fd(&fd);
}

static void show(struct strings *argv, int top, const char *folder, const char *name,
		 const char *place)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_CLOSE int fd = folder_open(top, path[0] == '/' ? path + 1 : path, O_PATH);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 ||
	    !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
		return;

	AUTO_FREE char *source = folder_name_of(fd);

	if (source)
		ADD(argv, "--ro-bind", source, place);
}

/* An empty repository, with HEAD and config from descriptors 3 and 4, borrows the objects. */
static void add_sandbox(struct strings *argv, const struct git_objects *objects)
{
	static const char *const system[] = { "/usr",
					      "/bin",
					      "/lib",
					      "/lib64",
					      "/nix/store",
					      "/etc/ld.so.cache",
					      "/run/current-system" };

	ADD(argv, "bwrap", "--unshare-all", "--unshare-user", "--cap-drop", "ALL",
	    "--die-with-parent", "--dev", "/dev", "--dir", "/git/refs", "--dir", "/git/objects",
	    "--dir", "/0", "--dir", "/1", "--file", "3", "/git/HEAD", "--file", "4", "/git/config",
	    "--setenv", "GIT_DIR", "/git", "--setenv", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "/0:/1");
	ARRAY_EACH(path, system)
		ADD(argv, "--ro-bind-try", *path, *path);
	for (int i = 0; i < 2; i++) {
		show(argv, objects->tops[i], objects->folder, "objects", i ? "/1" : "/0");
		show(argv, objects->tops[i], objects->folder, "shallow", "/git/shallow");
	}
	show(argv, objects->tops[0], objects->folder, "index", "/git/index");
}

/* A FIFO among the objects would stall it, and a small object can inflate to any size. */
static bool ends_well(pid_t child)
{
	AUTO_CLOSE int handle = (int)syscall(SYS_pidfd_open, child, 0);
	int status = -1;

	if (poll(&(struct pollfd){ .fd = handle, .events = POLLIN }, 1, MOST_MS) <= 0)
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	return status == 0;
}

char *git_objects_ask(const struct git_objects *objects, const char *const *words,
		      const char *input, size_t *size)
{
	AUTO(strings_clear) struct strings argv = { 0 };
	AUTO_FREE char *git = program_find("git");
	AUTO_FREE char *config = xasprintf(
		"[core]\nbare\nrepositoryFormatVersion=1\ncommitGraph=false\nmultiPackIndex=false\n"
		"[extensions]\n%s",
		objects->long_ids ? "objectFormat=sha256\n" : "");
	AUTO_CLOSE int in = text_fd(input), out = text_fd(""),
		       head = text_fd("ref: refs/heads/none"), settings = text_fd(config);
	const int fds[] = { in, out, -1, head, settings };
	char *output = NULL;
	pid_t child;

	if (!git)
		return NULL;
	add_sandbox(&argv, objects);
	ADD(&argv, "/bin/sh", "-c", "ulimit -d 2000000; ulimit -f 500000; exec \"$@\"", "sh", git);
	add_words(&argv, words);
	if (program_start((const char *const *)argv.items, NULL, fds, ARRAY_SIZE(fds), NULL,
			  &child) < 0 ||
	    !ends_well(child) || lseek(out, 0, SEEK_SET) < 0 ||
	    file_read_fd(out, MOST_OUTPUT, &output, size) < 0)
		return NULL;
	return output;
}
