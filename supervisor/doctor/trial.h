/* A real run of limen in a throwaway home, which leaves nothing behind. */
#pragma once

#include "common/base/error.h"

/* Runs a shell script under one more option. Succeeds if the script does, and cannot read a key in
 * that home. The option is a shell word, and the script holds no single quote. */
MUST_CHECK int trial_run(const char *option, const char *script, struct error *err);

/* The same, and the record must show the denial. */
MUST_CHECK int trial_audit(const char *option, const char *script, struct error *err);

/* Runs a shell script outside any sandbox, in that home's project. $0 is limen. */
MUST_CHECK int trial_outside(const char *script, struct error *err);
