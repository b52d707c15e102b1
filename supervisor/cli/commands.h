/* The subcommands. Each gets the command line without its own name, and returns its exit status,
 * or -errno with a message for main() to print. */
#pragma once

#include "common/base/error.h"
#include "common/protocol/exit_status.h"

int command_run(int argc, char **argv, struct error *err);
int command_report(int argc, char **argv, struct error *err);
int command_runs(int argc, char **argv, struct error *err);
int command_log(int argc, char **argv, struct error *err);
int command_diff(int argc, char **argv, struct error *err);
int command_modules(int argc, char **argv, struct error *err);
int command_changes(int argc, char **argv, struct error *err);
int command_apply(int argc, char **argv, struct error *err);
int command_discard(int argc, char **argv, struct error *err);
int command_replay(int argc, char **argv, struct error *err);
int command_verify(int argc, char **argv, struct error *err);
int command_why(int argc, char **argv, struct error *err);
int command_allow(int argc, char **argv, struct error *err);
int command_init(int argc, char **argv, struct error *err);
int command_tighten(int argc, char **argv, struct error *err);
int command_doctor(int argc, char **argv, struct error *err);
