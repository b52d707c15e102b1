/* A grant inside a kept folder, such as ~/.claude/CLAUDE.md, needs something to be mounted on, and
 * bubblewrap makes an empty file or folder for it in the agent's state. These are removed by the
 * last of that agent's runs to end, or after a kill by the next one to start. */
#pragma once

#include "policy/plan/plan.h"

/* Locks on the lists for the agent's state and for the default key folder; -1 for none. */
struct mount_points {
	int state, keys;
};

/* Notes the ones that this plan will cause. Release *ret also after a failure. */
MUST_CHECK int mount_points_claim(const struct plan *plan, struct mount_points *ret,
				  struct error *err);
void mount_points_release(struct mount_points points);
