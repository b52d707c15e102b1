#include "policy/dirs.h"

#include <pwd.h>

#include "policy/base/path.h"

static const struct {
	const char *variable, *fallback;
} bases[] = {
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

char *dirs_path(enum limen_dir dir, const char *home, const char *name)
{
	const char *moved = getenv(bases[dir].variable);
	AUTO_FREE char *base =
		path_join(home, moved && moved[0] == '/' ? moved : bases[dir].fallback);
	AUTO_FREE char *own = path_join(base, "limen");

	return path_join(own, name);
}
