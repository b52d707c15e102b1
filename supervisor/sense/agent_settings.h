/* An agent's kept settings are read before and after the run, to find the hooks and servers that
 * were added. Their contents are untrusted. */
#pragma once

#include "supervisor/record/audit.h"

struct agent_settings;

/* Reads the files as they are now. Borrows the plan. */
NEVER_NULL struct agent_settings *agent_settings_new(const struct plan *plan);
void agent_settings_free(struct agent_settings *settings);

/* Remembers who wrote one of them. */
void agent_settings_note(struct agent_settings *settings, const struct access *access);

/* Records an alert for each file that names a new command. */
void agent_settings_inspect(const struct agent_settings *settings, struct audit *audit);
