/* Which folder a trapped call means. The caller's names are its own to choose. */
#pragma once

#include "supervisor/call/decode.h"

/* Opens, as the caller sees it, the folder of the named file. Returns O_PATH's descriptor or
 * -errno.
 */
int git_place_open(pid_t thread, const struct call_path *named);

/* Whether that descriptor is the host's folder. */
bool git_place_is(int fd, const char *folder);
