/* The requests to hosts with a `secret` or `http` rule, merged over a report's runs. */
#pragma once

#include "supervisor/report/report.h"

struct request_row {
	json_t *request; /* see request_of_line() */
	uint64_t count;
	struct command_ids commands; /* the report's numbers, sorted */
	bool of_no_command;	     /* the started program made it too */
};

/* In the order in which each was first made. */
struct request_rows {
	struct request_row *items;
	size_t count, capacity;
};

void request_rows_build(const struct report *report, struct request_rows *rows);
void request_rows_clear(struct request_rows *rows);
