/* Which changes land only when they are named: those that the host's git would run or obey. */
#pragma once

#include "supervisor/changes/pending.h"

/* mode gives the type of the file at path. */
bool held_back(const struct pending *pending, const char *path, mode_t mode);
