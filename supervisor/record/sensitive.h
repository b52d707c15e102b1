/* Files that a run may read, but whose reader the user would want to know. */
#pragma once

/* What the file holds, going by its name alone: a constant, or NULL. */
const char *sensitive_by_name(const char *path);
