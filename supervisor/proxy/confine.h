/* Leaves this process nothing but memory and the sockets that it is handed. */
#pragma once

#include "common/base/error.h"

/* From here on no file can be opened, no connection made and no program started. Standard error
 * leads nowhere. */
MUST_CHECK int confine_self(struct error *err);
