/* The audit of a run in progress: judged accesses go in, and the record comes out. Repeats are
 * counted. Nothing here fails: a record that cannot be written makes the audit incomplete. */
#pragma once

#include <event2/event.h>

#include "policy/access.h"
#include "policy/plan.h"

struct audit;

/* A program as the record numbers it: one for each exec. 0 is limen itself, or unknown. */
typedef uint32_t program_id;

/* What `tighten` needs to know about a path beyond the operation. */
enum access_trait {
	TRAIT_CREATED = 1 << 0,
	TRAIT_DIRECTORY = 1 << 1,
	TRAIT_LINK = 1 << 2,
};

struct access {
	enum op op;
	const char *target; /* borrowed */
	struct judgement judgement;
	program_id program;
	unsigned traits;
};

/* One relayed connection, once it has ended. */
struct traffic {
	const char *target;  /* HOST:PORT, as in its connect access */
	const char *address; /* what was dialled outside */
	program_id program;
	uint64_t sent, received;
};

void audit_access(struct audit *audit, const struct access *access);
void audit_traffic(struct audit *audit, const struct traffic *traffic);

/* Counts one thing that limen knows it could not see. what is a string constant. */
void audit_blind_spot(struct audit *audit, const char *what);

/* Counts events that were dropped, which makes the audit incomplete. */
void audit_lost(struct audit *audit, uint64_t count);

/* Appends a line of another type, and releases the reference. */
void audit_append(struct audit *audit, json_t *line);
