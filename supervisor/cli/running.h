/* Finding a run that is going on, and talking to it. See supervisor/live/link.h. */
#pragma once

#include "supervisor/live/link.h"

struct running {
	int link;
	char *id, *project, *program; /* not yet escaped */
	json_t *hello;
};

#define AUTO_RUNNING AUTO(running_clear)

/* run is an id, the start of one, or "last"; with NULL, project must have exactly one. -ESRCH if
 * there is none. Start *ret with a link of -1, and release it with running_clear(). */
MUST_CHECK int running_find(const char *run, const char *project, struct running *ret,
			    struct error *err);
void running_clear(struct running *running);

/* Releases request, and waits for the reply, which the caller then owns; an error reply goes into
 * err instead. streams is NULL or the three to send. Any of the last three may be NULL. */
MUST_CHECK int running_ask(const struct running *running, json_t *request, const int *streams,
			   json_t **reply, int *fd, struct error *err);

/* Adds an error message of the run's to err. */
int running_failed(const json_t *message, struct error *err);
