/* What a replay did differently from the run that it repeats. Both records are read in full. */
#pragma once

#include "supervisor/record/record.h"

/* The record's `stdout` line, or NULL if it has no manifest. */
const json_t *compare_stdout_line(const struct record *record);

/* Each prints a line for every difference, and returns how many there are. */
size_t compare_manifests(const struct record *before, const struct record *after, FILE *out);
size_t compare_denials(const struct record *before, const struct record *after, FILE *out);
size_t compare_status(const struct record *before, const struct record *after, FILE *out);

/* Why the replay says little about a policy, which the caller frees; NULL if it says enough. */
char *compare_effort(const struct record *before, const struct record *after);
