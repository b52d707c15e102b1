/* What limen says and decides once a run has ended. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct closing;

/* Checks --fail-on and loads --baseline before anything runs; either may be NULL. */
MUST_CHECK int closing_prepare(const char *fail_on, const char *baseline, const char *project,
			       bool quiet, struct closing **ret, struct error *err);

/* Prints the summary of the record at record_fd on stderr, and returns limen's exit status for a
 * command that ended with status. noteworthy is false if the audit is complete and holds no alert
 * or notice, which usually saves reading it. run is what to type after `limen report`. */
int closing_finish(const struct closing *closing, int record_fd, const char *run, bool noteworthy,
		   int status);

void closing_free(struct closing *closing);
DEFINE_SLOT(struct closing *, closing_free)
