/* The table of features. It ends with NULL, and each step goes through it from the top. */
#pragma once

#include "supervisor/sandbox/feature.h"

extern const struct feature *const features[];
