/* A grant inside a kept folder, such as ~/.claude/CLAUDE.md, needs something to be mounted on, and
 * bubblewrap makes an empty file or folder for it in the agent's state. These are removed by the
 * last of that agent's runs to end, or after a kill by the next one to start. */
#pragma once

#include "policy/plan/plan.h"

/* Notes the ones that this plan will cause. *ret is a descriptor for mount_points_release(), or
 * -1 if there is nothing to do. */
MUST_CHECK int mount_points_claim(const struct plan *plan, int *ret, struct error *err);
void mount_points_release(int fd);
