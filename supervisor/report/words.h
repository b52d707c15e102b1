/* How reports spell things for people. Every result is safe to print, and the caller frees it. */
#pragma once

#include "supervisor/report/report.h"

/* Stands for command 0. */
#define WORDS_ITSELF "the started program itself"

/* Escape sequences, or empty strings where colour is not wanted. */
struct palette {
	const char *level[LEVEL_COUNT];
	const char *bold, *dim, *good, *reset;
};

/* Colour goes only to a terminal, and not under NO_COLOR. */
const struct palette *palette_for(FILE *out);

/* A path with ~ for the run's home, or a host. */
NEVER_NULL char *words_target(const struct record *record, const char *target);

/* The same, but relative to the project where it lies inside. */
NEVER_NULL char *words_in_project(const struct record *record, const char *target);

/* A row's target; for an address that was looked up, "example.com:443 (192.0.2.1)". */
NEVER_NULL char *words_row_target(const struct row *row);

/* "alert", "notice", "routine", "sensitive" or "allowed": a constant. */
const char *words_level(const struct row *row);

/* What makes a row stand out, such as "an SSH key"; or NULL. */
char *words_reason(const struct row *row);

/* Cuts line to about width bytes. Frees it, or returns it. */
NEVER_NULL char *words_shorten(char *line, size_t width);

/* A command's text cut to about width bytes, and then its package, if it is an install script. */
NEVER_NULL char *words_asked(const struct record_command *command, size_t width);

/* "#3 make test", with the run in a report of several. */
NEVER_NULL char *words_numbered(const struct report *report, command_id number, size_t width);

/* "cat" */
NEVER_NULL char *words_program(const struct record_program *program);

/* "ro ~/docs (command line)" */
NEVER_NULL char *words_rule(const struct record *record, const struct rule *rule);

/* "cat was refused reading ~/x", as a sentence without its full stop. */
NEVER_NULL char *words_sentence(const struct row *row);

/* The command line, cut to about width bytes. */
NEVER_NULL char *words_command(char *const *argv, size_t width);

/* "1,204 files" and "1 file". Without a noun, just the number. */
NEVER_NULL char *words_count(uint64_t count, const char *noun);

/* "35 ms", "4.2 s", "3 min 5 s" */
NEVER_NULL char *words_duration(uint64_t ms);

/* "exit 1", "running" or "cut short" */
NEVER_NULL char *words_outcome(const struct record *record);

/* Says on stderr, a line for each reason, why a run's audit is incomplete. */
void words_warn_of_gaps(const struct record *record);
