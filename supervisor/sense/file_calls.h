#pragma once

#include "supervisor/sense/examine.h"

/* Records the accesses that a file call amounts to, and keeps the file cache in step with it. */
void file_call_observe(const struct call_context *cx);
