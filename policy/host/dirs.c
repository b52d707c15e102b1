#include "policy/host/dirs.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/path.h"

const struct dirs_base dirs_bases[DIR_CACHE + 1] = {
	[DIR_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
	[DIR_DATA] = { "XDG_DATA_HOME", ".local/share" },
	[DIR_STATE] = { "XDG_STATE_HOME", ".local/state" },
	[DIR_CACHE] = { "XDG_CACHE_HOME", ".cache" },
};

char *dirs_home(void)
{
	const char *home = getenv("HOME");

	if (!home || home[0] != '/') {
		const struct passwd *entry = getpwuid(getuid());

		home = entry ? entry->pw_dir : NULL;
	}
	return home ? realpath(home, NULL) : NULL;
}

char *dirs_account_home(const char *home)
{
	const struct passwd *entry = getpwuid(getuid());
	AUTO_FREE char *listed = entry ? realpath(entry->pw_dir, NULL) : NULL;

	return listed && listed[1] && strcmp(listed, home) != 0 ? TAKE(listed) : NULL;
}

/* A container's home often belongs to an id that has no account there, and is root's to use. */
static int require_own(const char *path, struct error *err)
{
	AUTO_FREE char *parent = path_parent(path);
	struct stat status;

	if (!path[1])
		return 0;

	const struct passwd *owner =
		stat(path, &status) == 0 && status.st_uid ? getpwuid(status.st_uid) : NULL;
	AUTO_FREE char *home = owner ? realpath(owner->pw_dir, NULL) : NULL;
	AUTO_FREE char *real = home ? realpath(path, NULL) : NULL;

	if (!real || !path_within(real, home))
		return require_own(parent, err);
	return fail(err, EPERM,
		    "limen runs as root, but would keep its files in %s, where %s could no longer "
		    "use them; run it as %s, or with root's own home (sudo -H)",
		    home, owner->pw_name, owner->pw_name);
}

int dirs_require_own(struct error *err)
{
	AUTO_FREE char *home = geteuid() == 0 ? dirs_home() : NULL;
	int r = 0;

	for (enum limen_dir dir = DIR_DATA; home && r == 0 && dir <= DIR_CACHE; dir++) {
		AUTO_FREE char *path = dirs_path(dir, home, "");

		r = require_own(path, err);
	}
	return r;
}

char *dirs_base(enum limen_dir dir, const char *home)
{
	const char *moved = getenv(dirs_bases[dir].variable);

	return path_join(home, moved && moved[0] == '/' ? moved : dirs_bases[dir].fallback);
}

char *dirs_path(enum limen_dir dir, const char *home, const char *name)
{
	AUTO_FREE char *base = dirs_base(dir, home);
	AUTO_FREE char *own = path_join(base, "limen");

	return path_join(own, name);
}
