#include "supervisor/changes/git_place.h"

#include "common/base/folder.h"
#include "common/base/path.h"
#include "supervisor/call/proc.h"

int git_place_open(pid_t thread, const struct call_path *named)
{
	AUTO_FREE char *whole = path_join(named->base ?: "/", named->name);
	AUTO_FREE char *folder = path_parent(whole);
	AUTO_CLOSE int root = proc_open(thread, "root", O_PATH);

	return folder_open_in_root(root, folder, O_PATH | O_DIRECTORY);
}

bool git_place_is(int fd, const char *folder)
{
	struct stat theirs, ours;

	return fstat(fd, &theirs) == 0 && stat(folder, &ours) == 0 &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}
