/* Seeing through package runners such as npx. Pure. */
#pragma once

#include "common/base/alloc.h"

/* What a command line runs: the package or program that it asks a runner for, without a version;
 * otherwise the command's file name. words is NULL-terminated and not empty. The caller frees. */
NEVER_NULL char *runner_subject(char *const *words);
