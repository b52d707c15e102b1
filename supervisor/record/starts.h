/* Numbers the programs and commands that a run starts, and makes their lines. */
#pragma once

#include "policy/plan/plan.h"
#include "supervisor/call/call.h"
#include "supervisor/record/commands.h"

/* A program as the record numbers it: one for each exec. 0 is limen itself, or unknown. */
typedef uint32_t program_id;

struct exe;

struct started {
	const struct exe *exe; /* NULL for program 0 */
	struct command_place place;
	pid_t pid;
	uint32_t package; /* a hash of the name of the one whose script it belongs to, or 0 */
};

/* Zeroed, it is empty. */
struct starts {
	struct exe *exes;
	VEC(struct started) programs;
	command_id commands;
};

struct start_lines {
	json_t *command; /* NULL unless the program begins one */
	json_t *program;
};

/* The caller owns the lines. */
program_id starts_add(struct starts *starts, const struct plan *plan, program_id parent, pid_t pid,
		      const struct exec_image *image, json_int_t ms, struct start_lines *ret);

/* The number that all who run exe share once the record is full. Until it is set, 0. */
program_id starts_shared(const struct starts *starts, const char *exe);
void starts_share(struct starts *starts, program_id program);

/* Never NULL: an unknown number is taken as 0. Valid until the next is added. */
const struct started *starts_get(const struct starts *starts, program_id program);

/* Lives until starts_clear(). NULL for program 0. */
const char *started_exe(const struct started *program);

/* Whether a child's variables could make it an install script. */
bool started_may_install(const struct started *parent);

void starts_clear(struct starts *starts);
