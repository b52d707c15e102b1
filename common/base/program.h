/* The programs that limen itself runs, outside any sandbox. They never come from PATH, which may
 * name a folder that a run can write, such as a project's .venv/bin. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* The first executable of that name in PROGRAM_PATH, which the build sets; else NULL. The caller
 * frees. */
char *program_find(const char *name);

/* The same for any list of folders. As in a shell, one that cannot be searched is passed over. */
char *program_search(const char *folders, const char *name);

/* folder/name if that is an executable file, else NULL. The caller frees. */
char *program_in(const char *folder, const char *name);

/* Starts argv[0], which is absolute or else one of limen's programs, in a session of its own. It
 * gets fds as its descriptors 0, 1, 2 and so on, with /dev/null for -1, and no others. variables
 * may be NULL: LD_LIBRARY_PATH or BASH_ENV could name a file that a run wrote. Returns 0 or -errno.
 */
int program_start(const char *const *argv, char *const *variables, const int *fds, size_t count,
		  const sigset_t *blocked, pid_t *ret);
