/* Takes each type of line into a record. Nothing in a line is trusted.
 *
 * To add a type, write it with audit_event(). Readers find it in the record's `others`; one that
 * is to be checked and kept in a struct of its own gets a row in line_types[]. */
#pragma once

#include "supervisor/record/record.h"

/* Any line but the first. False if it is damaged. */
bool line_take(struct record *record, json_t *line);

/* 0 if the field is missing, negative or no integer. */
uint64_t line_number(const json_t *line, const char *key);
