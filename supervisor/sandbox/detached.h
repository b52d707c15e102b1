/* The kernel's calls for mounts that are not attached anywhere yet (Linux 5.12), and for the places
 * where they go. They need the capabilities that sandbox/visit.h gives. No link is ever followed.
 * Each returns a descriptor or 0, or -errno, and passes on a descriptor that is -errno. */
#pragma once

#include "policy/plan/plan.h"

/* A copy of what fd is and holds. */
MUST_CHECK int detached_copy(int fd);

MUST_CHECK int detached_tmpfs(mode_t mode);

/* The tree that a planned mount shows, or 0 if it is no more than an entry in a folder. Sources are
 * looked up from host, and are checked to be the files that were planned. Texts are written to
 * scratch, which has to be an attached tmpfs. */
MUST_CHECK int detached_for(const struct mount *mount, int host, int scratch);

int detached_attach(int tree, int place);

/* Of one mount, not of those beneath it. */
MUST_CHECK int detached_set_writable(int mount, bool writable);

/* What to make where nothing is: a folder with this mode, a file with this text, or a link. */
struct place {
	mode_t mode;
	const char *text;
};

/* What a planned mount needs at its path. tree is from detached_for(). */
struct place place_for(const struct mount *mount, int tree);

/* Makes path's last name in folder, or says why not. */
typedef int place_maker(void *context, int folder, const char *path, struct place place);
place_maker place_make;

MUST_CHECK int place_open(int top, const char *path);

/* Opens path, after making it and the folders above it if they are missing. For a link that it
 * made, the descriptor is its folder's. */
MUST_CHECK int place_provide(int top, const char *path, struct place place, place_maker *make,
			     void *context);
