#include "supervisor/sandbox/helpers.h"

#include "common/base/path.h"

int helpers_locate(char **ret, struct error *err)
{
	static const char *const needed[] = { "limen-init", "limen-shim.so" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return fail_errno(err, errno,
				  "cannot find limen's own executable; is /proc mounted");

	AUTO_FREE char *directory = path_parent(self);

	ARRAY_EACH(name, needed) {
		AUTO_FREE char *path = path_join(directory, *name);

		if (access(path, R_OK) < 0)
			return fail(
				err, ENOENT,
				"%s is missing; install limen with 'make install', or link to it "
				"instead of copying it",
				path);
	}
	*ret = TAKE(directory);
	return 0;
}
