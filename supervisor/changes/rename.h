/* A rootless overlay refuses to rename a folder that it takes from the lower layer (EXDEV). */
#pragma once

#include "supervisor/call/call.h"
#include "supervisor/call/worker.h"
#include "supervisor/changes/overlay.h"

/* thread is stopped in this rename. If the folder is such a one, worker rebuilds it in the upper
 * layer, so that the kernel can go ahead. If that fails, the caller gets the kernel's refusal. */
void rename_prepare(const struct overlays *overlays, struct worker *worker, pid_t thread,
		    const struct call *call);
