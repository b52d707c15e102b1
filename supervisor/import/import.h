/* Copies an agent's set-up from the host into its state, and lists it on standard output. */
#pragma once

#include "policy/plan/agent_files.h"

struct import_options {
	bool login, dry_run, force;
};

/* plan is that of a run of the agent. Returns how many things were kept back or went wrong, with a
 * line in err for each of the latter, or -errno if nothing could be done. */
MUST_CHECK int import_files(const struct plan *plan, const struct agent_files *files,
			    struct import_options options, struct error *err);
