/* The subcommands. Each gets the command line without its own name, and returns its exit status,
 * or -errno with a message for main() to print. */
#pragma once

#include "common/base/error.h"
#include "common/protocol/exit_status.h"

int command_run(char **argv, struct error *err);
int command_report(char **argv, struct error *err);
int command_runs(char **argv, struct error *err);
int command_log(char **argv, struct error *err);
int command_diff(char **argv, struct error *err);
int command_modules(char **argv, struct error *err);
int command_changes(char **argv, struct error *err);
int command_apply(char **argv, struct error *err);
int command_discard(char **argv, struct error *err);
int command_undo(char **argv, struct error *err);
int command_replay(char **argv, struct error *err);
int command_verify(char **argv, struct error *err);
int command_why(char **argv, struct error *err);
int command_allow(char **argv, struct error *err);
int command_init(char **argv, struct error *err);
int command_baseline(char **argv, struct error *err);
int command_tighten(char **argv, struct error *err);
int command_import_agent(char **argv, struct error *err);
int command_grant(char **argv, struct error *err);
int command_attach(char **argv, struct error *err);
int command_exec(char **argv, struct error *err);
int command_doctor(char **argv, struct error *err);
