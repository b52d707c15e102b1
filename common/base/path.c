#include "common/base/path.h"

#include <string.h>

const char *path_below(const char *path, const char *dir)
{
	size_t length = strcmp(dir, "/") == 0 ? 0 : strlen(dir);

	if (strncmp(path, dir, length) != 0)
		return NULL;
	if (path[length] == '/')
		return path + length + 1;
	return path[length] == '\0' ? path + length : NULL;
}

char *path_join(const char *dir, const char *name)
{
	if (name[0] == '\0' || name[0] == '/')
		return xstrdup(name[0] ? name : dir);

	size_t length = strcmp(dir, "/") == 0 ? 0 : strlen(dir);
	char *path = must_alloc(malloc(length + strlen(name) + 2));

	stpcpy(stpcpy(mempcpy(path, dir, length), "/"), name);
	return path;
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash != path ? xstrndup(path, (size_t)(slash - path)) : xstrdup("/");
}

void path_climb(char **path)
{
	AUTO_FREE char *child = *path;

	*path = path_parent(child);
}

char *path_simplify(const char *path)
{
	char *simple = xstrdup("/");

	PARTS_EACH(name, path, "/") {
		AUTO_FREE char *before = simple;

		simple = strcmp(name, "..") == 0
				 ? path_parent(before)
				 : path_join(before, strcmp(name, ".") == 0 ? "" : name);
	}
	return simple;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_abbreviate(const char *path, const char *home)
{
	const char *rest = home && home[0] && home[1] ? path_below(path, home) : NULL;

	return rest ? path_join("~", rest) : xstrdup(path);
}
