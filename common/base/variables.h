/* Lists of NAME=VALUE. */
#pragma once

#include "common/base/alloc.h"

/* The value, which lasts until it is set again; NULL if there is none. */
const char *variables_get(const struct strings *list, const char *name);

/* Replaces the value in its place, or adds the variable. */
void variables_set(struct strings *list, const char *name, const char *value);
