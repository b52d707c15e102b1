/* Checks a record's hash chain. */
#pragma once

#include <stdbool.h>

#include "policy/base/error.h"
#include "policy/base/sha256.h"

struct chain {
	size_t lines, seals;
	size_t sealed; /* the line of the last seal that holds; nothing up to it has changed */
	size_t broken; /* the line of the first seal that does not hold, or 0 */
	bool ended;    /* the run's end is among the sealed lines */
	char digest[SHA256_HEX_SIZE]; /* of the last seal that holds */
};

MUST_CHECK int chain_check(const char *path, struct chain *ret, struct error *err);
