/* An agent's set-up on the host, after policy/data/catalogue/agent-files. */
#pragma once

#include "policy/plan/plan.h"

struct agent_file {
	char *kind;
	char *host;  /* absolute; it exists, if only as a link */
	char *state; /* relative to the agent's state, and so to the home inside */
	char *keys;  /* all that is wanted of it, or empty for the whole */
};

struct agent_files {
	struct agent_file *items;
	size_t count, capacity;
};

/* Appends the agents that the table knows. */
void agent_files_agents(struct strings *names);

/* Release the result with agent_files_clear(). */
struct agent_files agent_files_find(const char *agent, const char *home);
void agent_files_clear(struct agent_files *files);

bool agent_file_is_login(const struct agent_file *file);

/* Whether the sandbox sees the host's own in that place, which would cover a copy. */
bool agent_file_is_shared(const struct agent_file *file, const struct plan *plan);

/* A file that exists once this agent's set-up was imported. The caller frees the path. */
NEVER_NULL char *agent_files_stamp(const char *agent, const char *home);
