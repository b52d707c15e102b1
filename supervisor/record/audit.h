/* The audit of a run in progress: judged accesses go in, and the record comes out. Repeats are
 * counted. Nothing here fails: a record that cannot be written makes the audit incomplete, and so
 * does one that reaches its limit. Whatever is kept in memory has a line, so that bounds it too. */
#pragma once

#include <event2/event.h>

#include "policy/plan/access.h"
#include "policy/plan/plan.h"
#include "supervisor/record/batch.h"
#include "supervisor/record/create.h"
#include "supervisor/record/starts.h"

struct audit;

struct access {
	enum op op;
	const char *target; /* borrowed */
	struct judgement judgement;
	program_id program;
	unsigned traits;
	const char *sensitive; /* what an allowed read holds; borrowed, or NULL */
};

/* One relayed connection, once it has ended. */
struct traffic {
	const char *target;  /* HOST:PORT, as in its connect access */
	const char *address; /* what was dialled outside */
	program_id program;
	uint64_t sent, received;
};

/* Writes the first line. Borrows base, plan and the record's descriptor until audit_free(). */
MUST_CHECK int audit_start(struct event_base *base, const struct plan *plan,
			   const struct new_record *record, enum sensor sensor, struct audit **ret,
			   struct error *err);

/* Numbers a program that has just started, and the command that it may begin. In a full record,
 * programs share their executable's number, and in the end are 0. */
program_id audit_program(struct audit *audit, program_id parent, pid_t pid,
			 const struct exec_image *image);

/* Whether audit_program() will look at the variables of this program's children. */
bool audit_wants_variables(const struct audit *audit, program_id parent);

command_id audit_command(const struct audit *audit, program_id program);

/* The executable, which lives as long as the audit; NULL if there is no such program. */
const char *audit_exe(const struct audit *audit, program_id program);

void audit_access(struct audit *audit, const struct access *access);

/* The same for an ordinary one in a long series, with a target below PATH_MAX. It is counted just
 * before whatever comes next, by when its tally is in the cache. */
void audit_access_soon(struct audit *audit, const struct access *access);

/* From now on, observer is told of every recorded access, repeats included. */
void audit_observe(struct audit *audit, void (*observer)(void *, const struct access *),
		   void *context);

/* The program has looked up name, and got the address in target, which is ADDRESS:PORT. */
void audit_lookup(struct audit *audit, program_id program, const char *target, const char *name);

/* One allowed connection, which has been recorded, did not come about. */
void audit_failure(struct audit *audit, program_id program, const char *target);

void audit_traffic(struct audit *audit, const struct traffic *traffic);

/* Counts one thing that limen knows it could not see. what is a string constant. */
void audit_blind_spot(struct audit *audit, const char *what);

/* Counts events that were dropped, which makes the audit incomplete. */
void audit_lost(struct audit *audit, uint64_t count);

/* Notes that limen-trace is gone, so that an unknown number of events will be lost. */
void audit_tracer_stopped(struct audit *audit);

/* Appends a line of a feature's own type: `ms`, then `program` and `command` unless they are 0,
 * then the members of fields, whose reference it releases. Readers find it in the record's
 * `others`. */
void audit_event(struct audit *audit, const char *type, program_id program, json_t *fields);

/* Whether a line of no level would be left out. */
bool audit_is_full(const struct audit *audit);

/* Records the plan that is in force from now on, and the count rules from `first` that made it.
 * Returns when the line is on disk. */
void audit_grant(struct audit *audit, const struct plan *plan, unsigned first, unsigned count,
		 bool once);

/* As audit_event(), for a line that is already whole. */
void audit_append(struct audit *audit, json_t *line);

/* Writes the last line. Returns 0, or the -errno that cut the record short. */
int audit_finish(struct audit *audit, int status);

/* Whether there is an alert or a notice, or something was lost. */
bool audit_is_noteworthy(const struct audit *audit);

void audit_free(struct audit *audit);
