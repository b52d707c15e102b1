/* SHA-256 of files, with a cache in DIR_CACHE that parallel runs share. */
#pragma once

#include <stdbool.h>

#include "common/base/sha256.h"

typedef char digest_text[SHA256_HEX_SIZE];

/* Returns -1 if there can be no cache, which only costs time. */
int digest_open_cache(const char *home);

/* fd is a regular file at its start. cache may be -1. */
bool digest_file(int cache, int fd, digest_text ret);
