#pragma once

#include "policy/base/json.h"

/* A new JSON array of size bytes of NUL-terminated words, with each of values blanked out. */
NEVER_NULL json_t *redact_words(const char *words, size_t size, const struct strings *values);
