/* The seccomp filter: what is refused outright, and what is stopped for the supervisor to see. */
#pragma once

#include <linux/filter.h>

#include "policy/plan.h"

/* Without a listener nothing is trapped. The caller frees ret->filter. */
MUST_CHECK int filter_build(enum sensor sensor, bool listener, struct sock_fprog *ret,
			    struct error *err);

/* False if a filter above us already has a listener: the kernel allows only one. */
bool filter_can_listen(void);
