/* Passes the command's stdout on, and hashes it. A thread does that, so that a reader who stalls
 * holds up neither the audit nor the timeout. */
#pragma once

#include "supervisor/record/audit.h"

struct tap;

/* Puts a pipe in place of streams[1], and if merged of streams[2] too. */
MUST_CHECK int tap_open(int streams[3], bool merged, struct tap **ret, struct error *err);

/* Whether our stdout and stderr are one file. Only one pipe for both then keeps their order. */
bool tap_streams_are_merged(void);

/* Once nothing runs inside: waits for the rest, and appends the `stdout` line. False if some of
 * the output could not be written, which the command may never have learnt. */
bool tap_finish(struct tap *tap, struct event_base *base, struct audit *audit);

/* Only after tap_finish(), or once the sandbox is gone. */
void tap_free(struct tap *tap);
