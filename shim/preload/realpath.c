/* libc's realpath makes a readlink for each component, out of the lane's reach, and gcc calls it
 * for every header it looks for. This one makes the same calls through the lane. It gives up at the
 * first link or oddity and lets libc do the whole job, so that no corner case is written twice. */
#include <limits.h>
#include <string.h>

#include "shim/preload/shim.h"

enum outcome {
	RESOLVED,
	MISSING, /* path ends with the component that is */
	GAVE_UP,
};

static long probe(long number, enum call_kind kind, const char *path, long a, long b)
{
	return call_path(&(struct path_call){ number, kind, 0, AT_FDCWD, path, { a, b } });
}

/* A component that is followed by no further name must be shown to be a directory. */
static bool needs_directory_check(const char *rest)
{
	size_t slashes = strspn(rest, "/"), dots = strspn(rest + slashes, ".");
	char after = rest[slashes + dots];

	return slashes && dots <= 2 && (after == '/' || after == '\0');
}

static enum outcome examine(char *path, size_t length, const char *rest)
{
	char unused;
	long result = probe(SYS_readlinkat, KIND_READLINK, path, (long)&unused, 1);

	if (result != -EINVAL)
		return result == -ENOENT ? MISSING : GAVE_UP;
	if (!needs_directory_check(rest))
		return RESOLVED;
	memcpy(path + length, "/./", sizeof("/./"));
	result = probe(SYS_faccessat, KIND_STAT, path, 0, 0);
	path[length] = '\0';
	return result == 0 ? RESOLVED : GAVE_UP;
}

static enum outcome resolve(const char *name, char path[PATH_MAX])
{
	long length = 0;

	if (name[0] != '/') {
		path[0] = '\0';
		length = raw_call(SYS_getcwd, (long)path, PATH_MAX, 0, 0, 0, 0) - 1;
		if (length <= 1 || path[0] != '/')
			return GAVE_UP;
	}
	if ((size_t)length + strlen(name) + sizeof("//./") > PATH_MAX)
		return GAVE_UP;
	for (size_t size; *(name += strspn(name, "/")); name += size) {
		long before = length;

		size = strcspn(name, "/");
		length = (long)path_step(path, (size_t)length, name, size);

		enum outcome outcome =
			length > before ? examine(path, (size_t)length, name + size) : RESOLVED;

		if (outcome != RESOLVED)
			return outcome;
	}
	path[length] = '\0';
	return length ? RESOLVED : GAVE_UP;
}

WRAPPER(char *, realpath, (const char *name, char *resolved))
{
	char path[PATH_MAX];
	bool ours = name && name[0] && process_is_direct() && lane_enter();
	enum outcome outcome = ours ? resolve(name, path) : GAVE_UP;

	if (outcome == GAVE_UP)
		return RETRY(NULL, NEXT(realpath)(name, resolved));
	if (resolved)
		memcpy(resolved, path, strlen(path) + 1);
	if (outcome == RESOLVED)
		return resolved ? resolved : strdup(path);
	errno = ENOENT;
	return NULL;
}

WRAPPER(char *, __realpath_chk, (const char *name, char *resolved, size_t size))
{
	return size < PATH_MAX ? NEXT(__realpath_chk)(name, resolved, size)
			       : wrap_realpath(name, resolved);
}

WRAPPER(char *, canonicalize_file_name, (const char *name))
{
	return wrap_realpath(name, NULL);
}
