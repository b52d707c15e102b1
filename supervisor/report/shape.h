/* The shape of an access: what stays the same when a job runs again, perhaps elsewhere. It leaves
 * out process ids, temporary names, and where the project and the home are. */
#pragma once

#include "common/base/table.h"
#include "supervisor/report/report.h"

struct shape {
	UT_hash_handle hh;
	struct sighting worst;
	char key[]; /* the operation and the verdict, a byte each, then the target */
};

/* The shapes of one run. */
struct shapes;

/* Borrows record until shapes_free(). */
NEVER_NULL struct shapes *shapes_of(const struct record *record);
void shapes_free(struct shapes *shapes);
DEFINE_SLOT(struct shapes *, shapes_free)

/* The shapes of each record, by its place, and then NULL. */
NEVER_NULL struct shapes **shapes_of_each(const struct records *records);
void shapes_free_each(struct shapes **each);
DEFINE_SLOT(struct shapes **, shapes_free_each)

/* The first shape, worst first and then by target. The rest follow through hh.next. */
const struct shape *shapes_sorted(struct shapes *shapes);

/* The key of one of the run's own accesses. The caller frees. */
NEVER_NULL char *shapes_key(const struct shapes *shapes, const struct record_access *access);

/* Whether mkstemp or its like could have made up this name. */
bool shape_looks_random(const char *name);

/* NULL if the run made no such access. */
const struct shape *shapes_find(const struct shapes *shapes, const char *key);

/* Such as "./build/a.o", "~/.cache/x" or "/proc/PID/status", inside key. */
static inline const char *shape_target(const char *key)
{
	return key + 2;
}
