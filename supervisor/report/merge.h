/* Loads many runs for one report, in memory that follows what is distinct in them. The first few
 * records stay whole. A later one keeps only what is new, and what it repeats becomes an echo of
 * the first copy, which also takes over its count. */
#pragma once

#include "common/base/table.h"
#include "supervisor/record/store.h"
#include "supervisor/report/series.h"

#define MERGE_WHOLE_RUNS 20

struct echo {
	UT_hash_handle hh;
	const void *original;
	struct series runs;	/* their places, plus one */
	struct series commands; /* numbered as in a report */
};

struct merge {
	struct records records;
	struct echo *echoes;
	struct seen *seen;
	uint32_t commands; /* how many the records so far have */
};

/* As records_load(). The caller calls merge_clear() either way. */
MUST_CHECK int merge_load(struct merge *merge, const struct strings *paths, enum record_depth depth,
			  struct error *err);
void merge_clear(struct merge *merge);

/* Of an access or a change in one of the records. NULL if it has none, or merge is NULL. */
const struct echo *merge_echo(const struct merge *merge, const void *original);
