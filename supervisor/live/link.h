/* The link between a run and `limen grant`, `attach`, `exec` and `why`: a socket in limen's state,
 * with one JSON object a datagram. The run speaks first. Each side hears only from a process of
 * the same account and user namespace, which no process in a sandbox is.
 *
 *   the run                             its client                 the run again
 *   hello {id, project, command, ...}   grant {grants, once?}      granted {lines, targets, notes}
 *                                       attach {wait_ms}           refusal, question, ...
 *                                       refuse {target}
 *                                       plan                       plan + a memfd
 *                                       root                       root + its descriptor
 *                                       exec {command} + streams   started + a control socket
 *
 * Any request may get error {text} instead. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/json.h"

#define LINK_VERSION 1
#define LINK_FDS 3
#define LINK_STRANGER "a run is controlled only by its own account, from outside every sandbox"
#define LINK_MESSAGE_LIMIT (128 << 10)

/* The socket of a run: STATE_LIVE/ID.TAG, where the tag stands for the project. The caller frees.
 */
NEVER_NULL char *link_path(const char *home, const char *id, const char *project);

/* Each returns a descriptor or -errno. Only the listener's is non-blocking. */
int link_listen(const char *path);
int link_connect(const char *path);

/* Takes the next connection, non-blocking. -EPERM if it is from anyone else, who is told so. */
int link_accept(int listener);

/* Releases message. */
int link_send(int link, json_t *message, const int *fds, size_t count);

/* The caller owns *ret, and the descriptors in fds, whose other places are -1. fds may be NULL.
 * With `check`, -EPERM unless the sender may be heard: the first message on each side needs that.
 * -EPIPE once the other side has gone. */
MUST_CHECK int link_receive(int link, bool check, json_t **ret, int fds[LINK_FDS]);

bool link_is(const json_t *message, const char *type);
