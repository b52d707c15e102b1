/* A record (docs/record-format.md) in memory. Strings hold the sandbox's raw bytes, so escape them
 * on output. They are never NULL unless a comment says so. */
#pragma once

#include "policy/plan/plan.h"
#include "supervisor/record/chain.h"
#include "supervisor/record/commands.h"

#define RECORD_NEWEST_FORMAT 2

/* How much of a record to keep, in rising order of cost. */
enum record_depth {
	RECORD_HEADER,	 /* the first line only */
	RECORD_FINDINGS, /* accesses of level none are not even parsed, unless sensitive */
	RECORD_EFFECTS,	 /* also allowed changes and network use */
	RECORD_EVERYTHING,
};

struct record_program {
	uint32_t id, parent, pid;
	command_id command;	/* 0 for the agent itself */
	enum command_role role; /* for the reader of format 1 */
	uint64_t ms;
	char *exe;
	struct strings argv;
};

struct record_command {
	command_id id, parent; /* parent is 0, or the command that this one was started from */
	uint64_t ms;
	char *text;
	char *package; /* whose install script it is, or NULL */
};

struct record_access {
	char *target;
	char *reason;	 /* or NULL */
	char *sensitive; /* what an allowed read holds, or NULL */
	char *name;	 /* the host name that was looked up for this address, or NULL */
	/* All that made it, without the agent itself. record_load() leaves them sorted. */
	struct command_ids commands;
	uint64_t count, ms;
	uint32_t id, program, rule; /* program is the first that made it */
	enum op op : 8;
	enum verdict verdict : 8;
	enum level level : 8;
	bool created : 1, directory : 1, link : 1;
	bool aliased : 1; /* it gained a hard link, through which it can be changed unseen */
	bool failed : 1;  /* the policy allowed the connection, and it never came about */
};

/* An earlier access, which another command has made for the first time. */
struct record_repeat {
	uint32_t access, program;
	uint64_t ms;
};

enum record_change_kind {
	RECORD_ADDED,
	RECORD_MODIFIED,
	RECORD_DELETED,
	RECORD_RENAMED,
	RECORD_CHANGE_KINDS,
};

enum record_fate {
	RECORD_APPLIED,
	RECORD_HELD,
	RECORD_DISCARDED,
	RECORD_FATES,
};

extern const char *const record_change_names[RECORD_CHANGE_KINDS];
extern const char *const record_fate_names[RECORD_FATES];

/* The run's net effect on one file, link or empty folder, outside git's own folders. */
struct record_change {
	char *path;
	char *from; /* if it was renamed; else NULL */
	enum record_change_kind change;
	enum record_fate fate;
	struct command_ids commands; /* sorted */
	bool also_itself;	     /* beside those, the started program changed it */
};

/* The same for a branch, which stands for all that changed in a git folder. */
struct record_branch {
	char *repository;		/* the git folder */
	char *name;			/* without refs/heads/; HEAD if it is detached */
	uint64_t commits;		/* that the run made on it */
	enum record_change_kind change; /* never RECORD_RENAMED */
	enum record_fate fate;
	struct command_ids commands; /* sorted */
};

struct record_traffic {
	char *target, *address;
	uint64_t ms, sent, received;
	uint32_t program;
};

struct record_blind_spot {
	char *what;
	uint64_t count;
};

/* A rule that was added in mid-run. */
struct record_grant {
	uint64_t ms;
	uint32_t rule;
	bool once; /* only for the connections that were waiting */
};

struct record {
	char *path;
	size_t place; /* among the records that were loaded together */
	uint64_t format;
	char *id, *started, *cwd, *project, *home, *agent, *sensor;
	int64_t started_ms; /* since the epoch; 0 if unknown */
	struct strings command;
	json_t *header; /* the whole first line */
	json_t *policy; /* the latest plan, or NULL; it has every rule of the earlier ones */
	struct rules rules;
	VEC(struct record_grant) grants;
	int damaged_rule; /* see rules_from_json() */

	VEC(struct record_program) programs;
	VEC(struct record_command) commands; /* in order; approximate if format is 1 */
	VEC(struct record_access) accesses;
	VEC(struct record_repeat) repeats; /* record_load() leaves them sorted by access */
	/* False for format 1, and for a run that has not ended or had no sensor: all that is known
	 * then is what was opened for writing. Every depth but the first keeps them. */
	bool knows_changes;
	VEC(struct record_change) changes; /* by path */
	VEC(struct record_branch) branches;
	VEC(struct record_traffic) traffic;
	VEC(struct record_blind_spot) blind_spots;
	json_t *others;	  /* an array of the lines whose type is none of the above */
	uint64_t omitted; /* accesses that the depth left out */
	uint64_t lost;
	struct {
		uint64_t limit; /* in bytes; 0 unless the record reached it */
		uint64_t alerts, notices, others;
	} full; /* what found no room; `lost` includes it */

	bool ended, running;
	bool untraced; /* limen-trace stopped early, which is one of `lost` */
	uint64_t untraced_ms;
	int status;		       /* if ended */
	uint64_t ms;		       /* of the latest line */
	size_t damaged, first_damaged; /* how many lines could not be read, and the first of them */

	enum record_depth depth;
	uint64_t unpacked; /* the bytes of the names that batches held */
	struct lines lines;
	struct chain chain;
};

void record_free(struct record *record);
DEFINE_SLOT(struct record *, record_free)

/* NULL if there is none, or the depth left it out. */
struct record_access *record_access(const struct record *record, uint32_t id);

/* NULL for 0, or if there is none. */
const struct record_command *record_command(const struct record *record, command_id id);

/* Never NULL: an unknown number gives a placeholder, whose id is 0. */
const struct record_program *record_program(const struct record *record, uint32_t id);
const struct rule *record_rule(const struct record *record, uint32_t index);

/* Whether it holds anything that its seals do not vouch for. */
bool record_is_altered(const struct record *record);

/* Adds a sentence for each reason why the audit is incomplete. They are safe to print. */
void record_gaps(const struct record *record, struct strings *gaps);
bool record_is_complete(const struct record *record);
