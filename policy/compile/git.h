/* What the pass for the user's git settings needs from those for the repository. */
#pragma once

#include "policy/compile/compiler.h"
#include "policy/git/config.h"

/* Marks what core.hooksPath or an include names as run by the host's git. Ignores other keys. */
void git_mark_named(struct compiler *compiler, const struct git_setting *setting);

/* Whether another worktree's part of the git folder will be read-only. */
bool git_has_read_only_worktree(const struct compiler *compiler);
