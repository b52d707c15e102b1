/* Reads records. The file may come from anywhere: what can be read is kept, and what cannot is
 * counted. The caller releases each with record_free(). */
#pragma once

#include "supervisor/record/record.h"

/* Reads the file as far as it goes. Fails only if it is no record at all. */
MUST_CHECK int record_load(const char *path, enum record_depth depth, struct record **ret,
			   struct error *err);

/* For following a run: reads the first line and leaves the file open for record_step(). */
MUST_CHECK int record_begin(const char *path, enum record_depth depth, struct record **ret,
			    struct error *err);

/* Reads one more line, which may hold many accesses. Returns false if there is none for now, and
 * then updates `running`. */
bool record_step(struct record *record);
