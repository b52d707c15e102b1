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
	uint64_t count;
	uint32_t sighting_count;
	uint32_t folder; /* equal for targets in one directory; hosts count as one too */
	bool known;	 /* the baseline made this access as well */
	bool fails;	 /* it counts for --fail-on */
};

struct report {
	const struct records *records;
	VEC(struct row) rows; /* worst first, then by directory */
	VEC(struct sighting) sightings;
	const struct record *baseline; /* or NULL */
	const char *fail_on;	       /* or NULL */
	bool all;		       /* --all */
};

/* Borrows records until report_clear(). */
void report_build(struct report *report, const struct records *records);
void report_clear(struct report *report);

static inline const struct record_access *row_access(const struct row *row)
{
	return row->sightings->access;
}

static inline const struct record *row_record(const struct row *row)
{
	return row->sightings->record;
}

const struct record_program *row_program(const struct row *row);
const struct rule *row_rule(const struct row *row);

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

/* The question to put to policy/advice/permit.h. Borrows from the record. */
struct refusal sighting_refusal(const struct sighting *sighting);

/* The formats. */
void report_write_text(const struct report *report, FILE *out);
void report_write_json(const struct report *report, FILE *out);
void report_write_sarif(const struct report *report, FILE *out);
void report_write_html(const struct report *report, FILE *out);

/* A new reference to a run as the JSON report describes it. */
NEVER_NULL json_t *report_run_json(const struct record *record);

/* Writes one element of a JSON array on a line of its own, counts it and releases it. */
void report_put_json(FILE *out, json_t *item, size_t *written);
