/* Decides whether the caller may watch a PID namespace. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Inode numbers. They stay taken for as long as the PID namespace's descriptor is open. */
struct target {
	uint32_t pid_namespace;
	uint32_t user_namespace; /* the one that owns it */
};

MUST_CHECK int target_check(int fd, struct target *ret, struct error *err);
