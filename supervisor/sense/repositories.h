/* `git init` and `git clone` write the same files as someone who plants a command for the host's
 * git, so the name of a file says nothing. Those that the sandbox wrote are read when it has ended.
 * Their contents are untrusted. */
#pragma once

#include "supervisor/record/audit.h"

struct repositories;

NEVER_NULL struct repositories *repositories_new(void);
void repositories_free(struct repositories *repositories);

/* Remembers an access if it changed one of git's files on the host. */
void repositories_note(struct repositories *repositories, const struct plan *plan,
		       const struct access *access);

/* Follows a folder that was renamed. */
void repositories_note_move(struct repositories *repositories, const struct plan *plan,
			    const char *from, const struct access *to);

/* Records an alert for each remembered file that would make git run something. */
void repositories_inspect(const struct repositories *repositories, struct audit *audit);
