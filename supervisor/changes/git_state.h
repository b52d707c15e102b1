/* Where a repository stands, read from its files: HEAD, the refs, and what is staged. A sandbox may
 * have written them, so no link is followed, sizes are capped, and only well-formed ids come out.
 */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"

/* Adds to `state`, a JSON object, each such file of the git folder top/folder: its path in there,
 * and its text. The index is given as a digest that `git status` does not change. */
void git_state_read(int top, const char *folder, json_t *state);

/* The same for one file, whose contents are at fd. */
void git_state_add(json_t *state, const char *file, int fd);

/* Whether git_state_read() would take a file of this name. */
bool git_state_has(const char *file);

/* A new object from each ref's full name to its id, loose or packed. HEAD is among them if it
 * leads to a commit. */
NEVER_NULL json_t *git_state_refs(const json_t *state);

/* The ref that a HEAD file of the state names, inside the state; NULL if it is detached. */
const char *git_state_branch(const json_t *state, const char *head);

/* A member of a state or of its refs; empty if there is none. */
static inline const char *git_state_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key ?: "")) ?: "";
}
