/* `limen changes` for a run that wrote in place and can be undone. */
#pragma once

#include "supervisor/cli/flags.h"

MUST_CHECK int undo_show_changes(const struct selection *selection, bool summary,
				 struct error *err);
