/* File names are bytes and JSON strings are Unicode. A byte that is not part of well-formed
 * UTF-8 travels as the private-use character U+EF00 + byte, so nothing is lost either way. */
#pragma once

#include <jansson.h>

#include "common/base/alloc.h"

#define AUTO_JSON AUTO(json_decrefp)

/* New references. */
NEVER_NULL json_t *json_from_bytes(const char *bytes);
NEVER_NULL json_t *json_from_words(char *const *words);

/* The original bytes, which the caller frees; NULL if value is not a string. */
char *json_to_bytes(const json_t *value);

/* The same for a member of an object, but empty instead of NULL. */
NEVER_NULL char *json_text_at(const json_t *object, const char *key);

/* Appends each string of an array to words. */
void json_to_words(const json_t *array, struct strings *words);
