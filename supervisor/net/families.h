/* Socket families. A network namespace confines only some: AF_VSOCK, for one, reaches the
 * hypervisor from any. So under `off` and `filter` all but a known few are refused. */
#pragma once

#include <stdbool.h>

#include "supervisor/record/audit.h"

/* Whether the program may use this family. A refusal is logged. */
bool family_admit(const struct net_policy *policy, struct audit *audit, int family,
		  program_id program);
