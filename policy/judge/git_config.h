/* The judge of a change to a repository's protected config. */
#pragma once

#include "policy/git/config.h"
#include "policy/plan/plan.h"

/* Whether limen, and not the mount, decides the rename of a lock file onto path. */
bool git_config_is_gated(const struct plan *plan, const char *path);

/* Whether limen, and not the mount, answers when exe creates path: git-lfs and one of its hooks. */
bool git_hook_is_gated(const struct plan *plan, const char *path, const char *exe);

/* The key of a setting that may not be added, changed, moved or removed; NULL if the whole change
 * is harmless. It lives as long as the two configs. */
const char *judge_git_config(const struct plan *plan, const struct git_config *old,
			     const struct git_config *new);
