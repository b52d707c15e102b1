/* The requests that limen-proxy has seen: one line each, with no query, header or body. */
#pragma once

#include "supervisor/record/audit.h"

#define REQUEST_LINE "request"

struct request {
	const char *host;
	uint16_t port;
	const char *method, *path;
	unsigned status; /* 0 if no answer came */
	enum verdict verdict;
	const struct strings *secrets; /* the names of those that it carried */
	program_id program;
};

void audit_request(struct audit *audit, const struct request *request);

/* A new reference to the members of a line that say what was asked and answered, each of its proper
 * type. NULL if it is another kind of line, or damaged. */
json_t *request_of_line(const json_t *line);

/* How many requests a line stands for. */
json_int_t request_count(const json_t *line);

/* A new array of the request lines among a record's `others`, with one for each that a command
 * repeated. */
NEVER_NULL json_t *requests_fold(const json_t *lines);

/* "GET api.github.com/user: 200, with GH_TOKEN", safe to print. The caller frees it. */
NEVER_NULL char *request_describe(const json_t *request);
