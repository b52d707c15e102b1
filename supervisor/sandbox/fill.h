/* bwrap reads the whole mount table again for each bind, which was most of a start in a home with
 * many tools. So it makes only the frame that limen-init starts in, and limen mounts the rest of
 * the plan before the command runs. Where the kernel does not let it, bwrap makes them all. */
#pragma once

#include "policy/plan/plan.h"

bool mount_is_frame(const struct mount *mount);

/* Adds every other mount. After a failure the sandbox shows too much, and must not be used. */
MUST_CHECK int fill_frame(const struct plan *plan, int mount_namespace);
