/* Checks a record's hash chain, a line at a time. */
#pragma once

#include <stdbool.h>

#include "common/base/sha256.h"
#include "supervisor/record/lines.h"

/* Zeroed, it has seen nothing. */
struct chain {
	size_t lines, seals;
	size_t sealed;	/* the line of the last seal that holds; nothing up to it has changed */
	size_t broken;	/* the line of the first seal that does not hold, or 0 */
	bool ended;	/* the run's end is among the sealed lines */
	bool converted; /* line ends or a byte order mark had to be put back as limen wrote them */
	char digest[SHA256_HEX_SIZE]; /* of the last seal that holds */

	bool saw_end;
	struct sha256_ctx batch;
};

/* number is the line's own. It may lack its newline. */
void chain_add(struct chain *chain, struct line line, size_t number);

/* The same for a whole file, without parsing it. */
MUST_CHECK int chain_check(const char *path, struct chain *ret, struct error *err);
