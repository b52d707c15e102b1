/* A new run's id and the file for its record. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "common/base/error.h"

struct new_record {
	int fd; /* locked, and readable too */
	char *path;
	char id[sizeof("20261225-150756-a1b2")];
	struct timespec started;
	const char *continues; /* the run whose held changes this one takes over, or NULL */
};

static inline void new_record_clear(struct new_record *record)
{
	close_slot(&record->fd);
	free(record->path);
}

/* Sets `id` and `started`. */
void record_choose_id(struct new_record *record);

/* Creates the file at path, or in the store if that is NULL. The caller clears *ret. */
MUST_CHECK int record_create(const char *path, const char *home, struct new_record *ret,
			     struct error *err);
