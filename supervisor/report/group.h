/* Neighbouring rows that one explanation covers: same level, directory, verdict, rule and reason.
 */
#pragma once

#include "supervisor/report/report.h"

struct group {
	const struct row *rows;
	size_t count;
};

/* Steps a zeroed group through the report. Returns false after the last. */
bool group_next(const struct report *report, struct group *group);

/* The options that would permit the first `shown` rows; or, for a crowd in one directory that holds
 * no alert, the directory. NULL if there are none. The caller frees. */
char *group_permit(const struct group *group, size_t shown);
