/* limen's own exit statuses. Any other is the command's. */
#pragma once

enum exit_status {
	EXIT_FINDING = 1, /* of a subcommand */
	EXIT_ERROR = 2,
	EXIT_AUDIT = 123, /* of a run */
	EXIT_TIMEOUT = 124,
	EXIT_REFUSED = 125,
};
