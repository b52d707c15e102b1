#include "supervisor/record/lookups.h"

#include <string.h>

#include "common/base/table.h"

#define MOST_LOOKUPS 10000

struct lookup {
	UT_hash_handle hh;
	uint64_t key;
	char name[];
};

static uint64_t key_of(program_id program, const char *target)
{
	return table_hash(target, (size_t)((strrchr(target, ':') ?: target) - target), program);
}

static struct lookup *find(struct lookup *table, uint64_t key)
{
	struct lookup *lookup;

	HASH_FIND(hh, table, &key, sizeof(key), lookup);
	return lookup;
}

void lookups_add(struct lookup **table, program_id program, const char *target, const char *name)
{
	struct lookup *lookup = xcalloc(1, sizeof(*lookup) + strlen(name) + 1);

	lookup->key = key_of(program, target);
	stpcpy(lookup->name, name);

	/* The first in the table is the oldest. */
	struct lookup *old = find(*table, lookup->key)
				     ?: HASH_COUNT(*table) >= MOST_LOOKUPS ? *table
									   : NULL;

	HASH_ADD(hh, *table, key, sizeof(lookup->key), lookup);
	if (old)
		HASH_DEL(*table, old);
	free(old);
}

const char *lookups_find(struct lookup *table, program_id program, const char *target)
{
	const struct lookup *lookup = find(table, key_of(program, target));

	return lookup ? lookup->name : NULL;
}

void lookups_clear(struct lookup **table)
{
	TABLE_CLEAR(*table, free);
}
