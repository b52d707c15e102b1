/* Files that something runs outside the sandbox, under any of their names. The catalogue has the
 * names that tools look for; links give the same files others, which are found at each start. */
#pragma once

#include "policy/plan/marks.h"

/* The mark that says who runs the file at path, or NULL. With as_folder, path is about to become
 * a link or a folder from elsewhere, so a mark for something in it counts too. */
const struct mark *executed_find(const struct plan *plan, const char *path, bool as_folder);

/* The same by this one name. */
const struct mark *executed_by_name(const struct plan *plan, const char *path, bool as_folder);
