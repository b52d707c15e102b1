/* What audit.c and audit_accesses.c share. Everyone else uses audit.h. */
#pragma once

#include "supervisor/record/audit.h"
#include "supervisor/record/lookups.h"
#include "supervisor/record/tallies.h"
#include "supervisor/record/writer.h"

#define BATCH_BYTES (256 << 10)

struct blind_spot {
	const char *what;
	uint64_t count, written;
};

struct audit {
	const struct plan *plan;
	struct writer *writer;
	struct strings secrets; /* the values to keep out of names */
	struct event *timer;
	uint64_t started_ns;
	bool flush_is_due, noteworthy;
	void (*observer)(void *context, const struct access *access);
	void *context;

	struct starts starts;
	struct batch batch;
	struct lookup *lookups;

	struct tallies tallies;
	struct tallies failures; /* of connections, by the same hashes */
	struct tallies overlaps; /* see is_new_to() */
	uint64_t retired;	 /* how many accesses came before those in tallies */
	uint64_t seed;		 /* for their hashes; the sandbox cannot know it */
	VEC(uint64_t) changed;	 /* findings whose counts the next batch brings up to date */

	struct {
		struct access access; /* its target is NULL if there is none */
		uint64_t hash;
		char target[PATH_MAX];
	} waiting; /* see audit_access_soon() */

	VEC(struct blind_spot) blind_spots;
	uint64_t lost, lost_written;
	uint64_t left_out[LEVEL_COUNT];
};

json_int_t audit_elapsed_ms(const struct audit *audit);

/* Whether an event of this level gets a line. If not it is counted, and the first is told at once.
 */
bool audit_admit(struct audit *audit, enum level level);

/* The writer, once no line is open. */
struct writer *audit_next_line(struct audit *audit);

/* Blanks out the secrets in line, writes it and releases it. */
void audit_write_line(struct audit *audit, json_t *line);

void audit_flush(struct audit *audit);
void audit_flush_soon(struct audit *audit);

/* Counts the access that audit_access_soon() has put off, if there is one. */
void audit_count_waiting(struct audit *audit);

/* Brings the counts of findings up to date. */
void audit_write_changed_counts(struct audit *audit);

/* Writes every count that is still open, and starts afresh. */
void audit_retire_tallies(struct audit *audit);
