#pragma once

#include "policy/base/json.h"

/* A new JSON array of size bytes of NUL-terminated words, with each of values blanked out. */
NEVER_NULL json_t *redact_words(const char *words, size_t size, const struct strings *values);

/* Blanks each of values out of every string in an array. */
void redact_array(json_t *array, const struct strings *values);
