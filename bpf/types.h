#pragma once

#include <bpf/btf.h>

#include "common/base/error.h"

/* Writes to fd, as BTF, the running kernel's layout of each struct that the program declares. */
MUST_CHECK int types_extract(const struct btf *program, int fd, struct error *err);
