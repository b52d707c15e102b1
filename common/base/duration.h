#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Reads an AGE or DURATION such as 90s, 1.5h or 30d. */
MUST_CHECK int duration_parse(const char *text, uint64_t *milliseconds, struct error *err);
