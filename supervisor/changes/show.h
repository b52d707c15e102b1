/* Changes as a person reviews them. Names and contents are escaped. */
#pragma once

#include "supervisor/changes/reconcile.h"

/* One line: what happens to which path, and what stands in the way. */
void show_summary(const struct pending *pending, const struct change *change, FILE *out);

/* A line for each branch that the run moved, with where it lands if that is elsewhere. */
void show_commits(const struct reconciliation *one, FILE *out);

/* A unified diff of a regular file; nothing for the other kinds. */
MUST_CHECK int show_diff(const struct pending *pending, const struct change *change, FILE *out,
			 struct error *err);

/* The same from an open file to the one at top/file, which counts as empty unless it is regular. */
MUST_CHECK int show_difference(int old, int top, const char *file, const char *name, FILE *out,
			       struct error *err);
