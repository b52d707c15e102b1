/* Which programs begin a command: one thing that the agent asked for. A run decides it as each
 * program starts, and the reader does the same afterwards for a record of format 1. The words are
 * the sandbox's to choose. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/json.h"

/* Counts from 1. 0 is the agent itself: the program that the user started. */
typedef uint32_t command_id;

enum command_role {
	ROLE_NONE, /* of limen, or of a parent that is unknown */
	ROLE_AGENT,
	ROLE_AGENT_SHELL, /* the user started SHELL -c TEXT, so even an exec in place is a command
			   */
	ROLE_HELPER, /* what an agent puts between itself and a command, such as its own sandbox */
	ROLE_DIRECT, /* in a command that is a program; a shell below it begins another */
	ROLE_SHELL,  /* in a command that is a shell's text or an install script */
};

/* Where a program stands. Zeroed for one that is unknown. */
struct command_place {
	command_id command;
	enum command_role role;
};

struct command_candidate {
	struct command_place parent;
	bool is_first, replaces_parent;
	const char *exe;
	const struct strings *argv;
	bool is_cut;		       /* argv was longer */
	bool installs;		       /* it begins a package's install script */
	const struct strings *started; /* the run's own command line */
	const char *agent;	       /* the name of the run's state */
};

/* Sets *role. If the program begins a command, returns its text, which the caller frees. If not,
 * it stays in its parent's. */
char *command_begun_by(const struct command_candidate *program, enum command_role *role);

/* A set of commands. Zeroed, it is empty. */
struct command_ids {
	uint32_t count;
	union {
		command_id few[2];
		command_id *many;
	};
};

/* Its `count` members. Valid until the set is changed or moved. */
static inline const command_id *command_ids_items(const struct command_ids *ids)
{
	return ids->count > ARRAY_SIZE(ids->few) ? ids->many : ids->few;
}

/* Ignores 0, and a repeat of the last one added. */
void command_ids_add(struct command_ids *ids, command_id id);

/* Into rising order, each once. */
void command_ids_sort(struct command_ids *ids);

/* Sorts them, and returns a new array. */
NEVER_NULL json_t *command_ids_to_json(struct command_ids *ids);

bool command_ids_has(const struct command_ids *ids, command_id id);

/* The same among the last few that were added, in constant time. */
bool command_ids_has_lately(const struct command_ids *ids, command_id id);

void command_ids_clear(struct command_ids *ids);
