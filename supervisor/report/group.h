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

/* How many of its rows a short report names. */
size_t group_brief(const struct group *group);

/* One of the commands that made these rows, an install script if there is one; or NULL. */
const struct record_command *rows_likeliest_command(const struct report *report,
						    const struct row *rows, size_t count);

/* Permits for a shell, and the same for a policy file. */
struct permits {
	struct strings options, lines;
	char *replaces; /* "in place of --ro x" if a rule has to go too, safe to print; or NULL */
};

/* Adds what would permit the first `shown` rows, each permit once. If more are folded away, a
 * crowd in one directory that holds no alert gets the directory. */
void group_permits(const struct group *group, size_t shown, struct permits *permits);
void permits_clear(struct permits *permits);
