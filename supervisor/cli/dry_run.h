/* The plan for people to read: --dry-run and --explain. */
#pragma once

#include "policy/plan/plan.h"

/* format is NULL, "text" or "json". sensor names the one that a run would use. */
MUST_CHECK int dry_run_print(const struct plan *plan, const char *format, const char *sensor,
			     bool approved, FILE *out, struct error *err);
