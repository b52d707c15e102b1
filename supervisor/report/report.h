/* A report's contents, whatever its format: the accesses of some runs, merged and ranked. */
#pragma once

#include "policy/advice/permit.h"
#include "supervisor/record/store.h"

/* One access line of one record. */
struct sighting {
	const struct record *record;
	const struct record_access *access;
};

/* All sightings with the same operation, target, verdict and executable. */
struct row {
	const struct sighting *sightings; /* the first is the worst, and speaks for the row */
	const struct row *writer; /* a refused change whose permit covers this row too, or NULL */
	const struct row *inner;  /* for a look at a folder: what was refused inside it, or NULL */
	uint64_t count;
	uint32_t sighting_count;
	uint32_t folder;    /* equal for targets in one directory; hosts count as one too */
	command_id culprit; /* the number of a command whose deed the baseline lacks, or 0 */
	bool known;	    /* the baseline made this access as well */
	bool fails;	    /* it counts for --fail-on */
};

struct deed;
struct merge;

struct report {
	const struct records *records;
	const struct merge *merge; /* if that loaded the records; else NULL */
	uint32_t *commands_before; /* by a record's place, and then the total */
	VEC(struct row) rows;	   /* worst first, then by directory */
	VEC(struct sighting) sightings;
	const char *baseline;  /* its path, or NULL */
	struct deed *unlisted; /* what a baseline of deeds lacks; owned */
	bool changed_baseline; /* a run wrote to that file */
	const char *fail_on;   /* or NULL */
	bool all;	       /* --all */
};

/* Borrows records until report_clear(). */
void report_build(struct report *report, const struct records *records);
void report_clear(struct report *report);

static inline const struct record_access *row_access(const struct row *row)
{
	return row->sightings->access;
}

/* Just past its last sighting. */
static inline const struct sighting *row_end(const struct row *row)
{
	return row->sightings + row->sighting_count;
}

static inline const struct record *row_record(const struct row *row)
{
	return row->sightings->record;
}

const struct record_program *row_program(const struct row *row);
const struct rule *row_rule(const struct row *row);

/* A report numbers the commands of all its runs in one series, from 1. */
struct report_command {
	const struct record *record;
	const struct record_command *command;
};

static inline uint32_t report_command_count(const struct report *report)
{
	return report->commands_before[report->records->count];
}

struct report_command report_command(const struct report *report, command_id number);

/* The number of one of a record's commands; 0 for none. */
command_id report_command_number(const struct report *report, const struct record *record,
				 command_id id);

/* Adds the numbers of ids, the commands of a record's access or change at source, and of those that
 * did the same in runs that were thinned. */
void report_add_commands(const struct report *report, const struct record *record,
			 const void *source, const struct command_ids *ids,
			 struct command_ids *numbers);

/* Sets *numbers to the commands that made some neighbouring rows, sorted. */
void rows_commands(const struct report *report, const struct row *rows, size_t count,
		   struct command_ids *numbers);

/* Sets *places to those of the runs that made it, each plus one, sorted. */
void row_runs(const struct report *report, const struct row *row, struct command_ids *places);

/* Adds the programs that made an access: the first of each command. */
void sighting_programs(const struct sighting *sighting, struct command_ids *programs);

/* Whether the started program made it itself, outside any command. */
bool row_is_of_no_command(const struct row *row);

/* Whether it is a connection that was allowed and never came about. */
bool row_failed(const struct row *row);

/* The host name that was looked up for its address, or NULL. */
const char *row_name(const struct row *row);

/* Whether it is an ordinary allowed read of something that holds a secret. */
static inline bool row_is_sensitive(const struct row *row)
{
	return row_access(row)->sensitive && row_access(row)->level == LEVEL_NONE;
}

/* Whether even a short report spells it out. */
static inline bool row_stands_out(const struct row *row)
{
	return row->fails ||
	       (!row->known && (row_access(row)->level >= LEVEL_NOTICE || row_is_sensitive(row)));
}

/* Whether a list of accesses has it: an allowed one needs --all, or a reason to stand out. */
bool report_lists(const struct report *report, const struct row *row);

/* How much of its target it is grouped under: its directory, with the slash. A program that finds
 * no folder of its own in the home builds a whole tree there, which counts as one. */
size_t sighting_folder_length(const struct sighting *sighting);

/* Whether it went to one of the sandbox's own temporary folders. */
bool sighting_is_temporary(const struct sighting *sighting);

/* Whether it was an allowed write or delete of something other than a temporary file or device. */
bool sighting_is_change(const struct sighting *sighting);

/* Whether it was refused, under a name that the record holds whole. */
bool sighting_has_permit(const struct sighting *sighting);

/* The question to put to policy/advice/permit.h, for the narrowest permit that covers the row; and
 * the one about its own target. They borrow from the record. */
struct refusal row_refusal(const struct row *row);
struct refusal row_own_refusal(const struct row *row);

/* The formats. */
void report_write_text(const struct report *report, FILE *out);
void report_write_by_command(const struct report *report, FILE *out);
void report_write_json(const struct report *report, FILE *out);
void report_write_sarif(const struct report *report, FILE *out);
void report_write_markdown(const struct report *report, FILE *out);
void report_write_html(const struct report *report, FILE *out);

/* A new reference to a run as the JSON report describes it. */
NEVER_NULL json_t *report_run_json(const struct record *record);

/* Writes one element of a JSON array on a line of its own, counts it and releases it. */
void report_put_json(FILE *out, json_t *item, size_t *written);
