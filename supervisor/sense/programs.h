/* Which program each process in the sandbox is running. eBPF tells us of every fork, exec and exit;
 * without it, we find out from /proc while a caller is stopped. */
#pragma once

#include "supervisor/call/trap.h"
#include "supervisor/record/audit.h"

struct programs;

/* Borrows audit. */
NEVER_NULL struct programs *programs_new(struct audit *audit, pid_t init);
void programs_free(struct programs *programs);

program_id programs_of_stopped(struct programs *programs, const struct trap *trap);

/* The stopped thread is about to exec, which may or may not succeed. */
void programs_will_exec(struct programs *programs, const struct trap *trap);

program_id programs_of_traced(struct programs *programs, pid_t process);
void programs_forked(struct programs *programs, pid_t parent, pid_t child);
void programs_executed(struct programs *programs, pid_t process, const struct exec_image *image);
void programs_exited(struct programs *programs, pid_t process);
