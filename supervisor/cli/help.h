/* The answer to --help and --version. */
#pragma once

#include "common/base/error.h"

/* Fails if standard output does not take the text. */
MUST_CHECK int help_print(const char *text, struct error *err);
