/* Copies, which share blocks with the original where the file system can. */
#pragma once

#include "common/base/error.h"
#include "supervisor/changes/baseline.h"

/* `to` must be empty. Holes stay holes. */
MUST_CHECK int copy_contents(int from, int to);

/* Fills the empty folder `to` with the baseline's entries, and notes each copy's inode there. A
 * covered entry becomes an empty mount point, and one that cannot be read is left out. */
MUST_CHECK int copy_tree(int from, int to, struct baseline *baseline, struct error *err);
