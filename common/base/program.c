#include "common/base/program.h"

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
