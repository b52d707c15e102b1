/* What the two orders of the text report have in common. */
#pragma once

#include "supervisor/report/outline.h"

/* The headline, the runs and the caveats. */
void text_put_opening(const struct report *report, const struct outline *outline, FILE *out);

void text_put_change(const struct effect *change, int indent, FILE *out);
