#include "supervisor/record/destination.h"

#include <string.h>

#include "common/base/folder.h"
#include "common/base/path.h"
#include "policy/host/dirs.h"
#include "policy/host/resolve.h"

/* The system's and the home's own links, those that the user has come through, and other owners'.
 */
static bool is_settled(const char *link)
{
	AUTO_FREE char *home = dirs_home();
	AUTO_FREE char *real_home = realpath(home ?: "/", NULL);
	AUTO_FREE char *folder = path_parent(link);
	const char *folders[] = { "/", "/dev", "/var", real_home ?: "/" };
	struct stat status;

	ARRAY_EACH(known, folders)
		if (strcmp(folder, *known) == 0)
			return true;
	return path_within(link, "/proc") || path_within(home ?: "/", link) ||
	       path_within(getenv("PWD") ?: "/", link) ||
	       (lstat(link, &status) == 0 && status.st_uid != geteuid());
}

int destination_open(const char *path, struct destination *ret, struct error *err)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	AUTO_FREE char *cwd = getcwd(NULL, 0);

	if (!cwd && path[0] != '/')
		return fail_errno(err, errno, "cannot write '%s'", path);

	AUTO_FREE char *named =
		xasprintf("%s/%.*s", path[0] == '/' ? "" : cwd, (int)(name - path), path);
	AUTO_RESOLUTION struct resolution way = resolve_path(named, NULL);

	if (way.error)
		return fail_errno(err, way.error, "cannot write '%s'", path);
	VEC_EACH(link, &way.links)
		if (!is_settled(link->path))
			return fail(err, ELOOP,
				    "%s is a link that a sandbox could have made; if you mean "
				    "%s/%s, name that",
				    link->path, way.path, name);

	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	int fd = root < 0 ? -errno : folder_open(root, way.path + 1, O_PATH | O_DIRECTORY);

	if (fd < 0)
		return fail_errno(err, -fd, "cannot write '%s'", path);
	*ret = (struct destination){ fd, TAKE(way.path),
				     xasprintf("/proc/self/fd/%d/%s", fd, name) };
	return 0;
}

void destination_clear(struct destination *destination)
{
	if (destination->path)
		close_slot(&destination->folder);
	free(TAKE(destination->real));
	free(TAKE(destination->path));
}
