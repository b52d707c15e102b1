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
