/* A sandbox cannot see the host's processes, so a server inside takes a host server's pid file for
 * a stale one, and starts on the same data. The file's bytes are untrusted. */
#pragma once

#include <stdbool.h>

#include "common/base/text.h"

#define LIVE_PID_FILE "the pid file of a process that is running on the host"

static inline bool pid_file_by_name(const char *path)
{
	return text_ends_with(path, ".pid");
}

/* Whether the file names a running process that seems to have written it. */
bool pid_file_is_live(const char *path);
