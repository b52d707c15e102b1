/* limen's other programs, which lie beside its executable both in the build and once installed. */
#pragma once

#include "common/base/error.h"

/* The caller frees *ret. */
MUST_CHECK int helpers_locate(char **ret, struct error *err);
