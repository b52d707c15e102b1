#include "common/base/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"

char *program_in(const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0
		       ? TAKE(path)
		       : NULL;
}

char *program_search(const char *folders, const char *name)
{
	AUTO_FREE char *copy = xstrdup(folders);
	char *rest = copy, *path = NULL;

	for (const char *folder; !path && (folder = strsep(&rest, ":"));)
		if (folder[0] == '/')
			path = program_in(folder, name);
	return path;
}

char *program_find(const char *name)
{
	return program_search(PROGRAM_PATH, name);
}

int program_start(const char *const *argv, char *const *variables, const int *fds, size_t count,
		  const sigset_t *blocked, pid_t *ret)
{
	AUTO_FREE char *path = argv[0][0] == '/' ? xstrdup(argv[0]) : program_find(argv[0]);
	AUTO_FREE int *high = xcalloc(count, sizeof(int));
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int r = path ? 0 : ENOENT;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, blocked ?: &(sigset_t){ 0 });
	/* Each moves past all the target numbers first, so that none overwrites another. */
	for (int i = 0; i < (int)count; i++) {
		high[i] = fds[i] < 0 ? -1 : fcntl(fds[i], F_DUPFD_CLOEXEC, (int)count);
		r = r
			    ?: fds[i] < 0 ? posix_spawn_file_actions_addopen(&actions, i,
									     "/dev/null", O_RDWR, 0)
		       : high[i] < 0	  ? errno
					  : posix_spawn_file_actions_adddup2(&actions, high[i], i);
	}
	r = r ?: posix_spawn_file_actions_addclosefrom_np(&actions, (int)count);
	r = r
		    ?: posix_spawn(ret, path, &actions, &attributes, (char **)argv,
				   variables ?: (char *[]){ NULL });
	for (size_t i = 0; i < count; i++)
		close_slot(&high[i]);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return -r;
}
