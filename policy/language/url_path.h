/* The path of a request, without its query. Pure. */
#pragma once

#include <stdbool.h>

#include "common/base/alloc.h"

/* The spelling in which rules and requests are compared: an escaped letter, digit or one of "-._~"
 * is that character, and other escapes are in upper case. The caller frees it. */
NEVER_NULL char *url_path_normalise(const char *path);

/* False if some server could take it for a path outside of the one that it starts with. */
bool url_path_is_plain(const char *path);
