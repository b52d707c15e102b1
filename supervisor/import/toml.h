/* TOML, to and from jansson's values. The text is untrusted. Numbers, dates and booleans are only
 * passed through, so each is held as a string of a NUL and its text. */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"

/* A new reference, or NULL with the line and a description in error, which quotes nothing. Sets
 * *comments if there are any. */
json_t *toml_read(const char *text, bool *comments, json_error_t *error);

void toml_write(const json_t *table, FILE *out);
