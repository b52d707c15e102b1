/* A run's events in the Open Cybersecurity Schema Framework, one JSON object a line. */
#pragma once

#include "supervisor/record/record.h"

void ocsf_put_program(const struct record *record, const struct record_program *program, FILE *out);

/* An access, as made by this program at this time. */
void ocsf_put_access(const struct record *record, const struct record_access *access, uint32_t by,
		     uint64_t ms, FILE *out);

void ocsf_put_traffic(const struct record *record, const struct record_traffic *traffic, FILE *out);

/* request is from request_of_line(). */
void ocsf_put_request(const struct record *record, const json_t *request, uint32_t by, FILE *out);

/* The end of the program that the run started. */
void ocsf_put_end(const struct record *record, FILE *out);

/* What has no class, such as a gap in the audit: a Base Event. */
void ocsf_put_remark(const struct record *record, uint64_t ms, enum level level, const char *name,
		     const char *text, FILE *out);
