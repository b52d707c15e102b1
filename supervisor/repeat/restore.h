/* Rebuilds a recorded run's plan for this machine and this checkout. */
#pragma once

#include "supervisor/record/record.h"

struct restore_request {
	const struct record *record; /* may say anything */
	const char *project;	     /* stands in for the recorded one */
	const char *policy;	     /* a file to use instead of the recorded rules, or NULL */
	const char *new_record;	     /* as for --record, or NULL */
	bool trusted;		     /* if not, its grants become the plan's requests */
};

MUST_CHECK int restore_plan(const struct restore_request *request, const struct plan **ret,
			    struct error *err);
