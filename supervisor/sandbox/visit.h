/* Doing something that cannot be taken back, such as entering a sandbox's user namespace. So a
 * child does it. As with vfork() it shares our memory while we wait; it shares our descriptors too,
 * and a socket or a detached mount stays what it was made as. */
#pragma once

/* Runs work with every capability in the user namespace, and in the other one. Either may be -1.
 * Returns its result, or -errno; -ECHILD if the child was killed. */
int visit(int user_namespace, int other_namespace, int (*work)(void *argument), void *argument);
